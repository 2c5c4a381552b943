"""A timeline as files for other programs: spreadsheets, subtitle tracks and video players."""
