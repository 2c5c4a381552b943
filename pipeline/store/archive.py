"""One version as a zip file, to carry it between stores."""

import tempfile
import zipfile
from io import BytesIO
from pathlib import Path

from pipeline.errors import InputError
from pipeline.store.bundle import MANIFEST, Bundle, check_unpacked_size
from pipeline.store.durable import PUBLIC_FILE, put_file, storage_errors


def pack_archive(bundle: Bundle) -> bytes:
    content = BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in bundle.files().items():
            entry = zipfile.ZipInfo(name)  # Undated, so that a version always exports to the same bytes.
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, data)
    return content.getvalue()


def write_archive(content: bytes, path: Path) -> None:
    with storage_errors(f"write {path}"), tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:
        put_file(path, content, scratch=Path(scratch), mode=PUBLIC_FILE)


def read_archive(path: Path, title: str) -> Bundle:
    """Entries are read by their fixed names and never extracted, so none can land outside the store."""
    not_a_model = f"{title} is not an exported model. Export a version, and give that file."
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise InputError(f"Cannot read {title}: {error.strerror}.") from error
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(not_a_model) from error
    with archive:
        if MANIFEST not in archive.namelist():
            raise InputError(not_a_model)
        check_unpacked_size(archive, title)
        bundle = Bundle.read(archive.read, title)
    bundle.check_usable()
    return bundle
