"""Says what people in video are doing."""
