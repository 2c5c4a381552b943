"""Writes to a store whose disk fills at every point of them."""

from dataclasses import dataclass

from benchmarks.reliability.material import Material
from benchmarks.reliability.site import Alerts, open_site
from benchmarks.reliability.writer import Writer
from benchmarks.small_disk import filler_of, leave_free, on_small_disk

_PAGE_BYTES = 4096


@dataclass(frozen=True)
class FullDisk:
    writer: Writer
    losses: list[str]
    recovered: bool
    alerts: Alerts


def fill_disk(material: Material, steps: int) -> FullDisk:
    """Try each kind of write with no page free, then one, then ever more. The temporary folder is on that disk too."""
    writer, losses = Writer(material), []
    with open_site() as site, site.serve(on_small_disk(site.folder)) as server:
        admin, filler = server.admin, filler_of(server, site.folder)
        writer.begin(admin)
        for step in range(steps):
            slow = [writer.train] if step % 4 == 0 else []
            for write in (writer.add_example, writer.import_version, writer.move_alias, *slow):
                leave_free(filler, (round(1.7**step) - 1) * _PAGE_BYTES)
                write(admin)
            losses += writer.find_losses(admin)
        leave_free(filler, 0)
        site.await_alert(server)
        filler.unlink()
        refused = writer.statuses.total() - writer.acknowledged
        writer.begin(admin)
        losses += writer.find_losses(admin)
        recovered = writer.statuses.total() - writer.acknowledged == refused
        return FullDisk(writer, losses, recovered, site.check_alerts(server))
