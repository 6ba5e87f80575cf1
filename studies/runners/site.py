"""Where trials run: what a spec does not say, and what must not change its answer."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from halfstep.studies.results import Progress


@dataclass(frozen=True, kw_only=True)
class Site:
    """The data, folders and machines of one job. The defaults suit a call from Python."""

    dataset: Callable[[str], object] = Path
    """Turns `problem.dataset` into a file's path, or into a table held in memory."""
    on_progress: Callable[[Progress], None] = lambda progress: None
    folder: Path | None = None
    """This job's own folder, for its trials' logs and outputs."""
    size: float | None = None
    """In a job with a study at each of several sizes, this one's: it names those files."""
    home: Path | None = None
    """The folder of halfstep's state: left out of scratch copies, and home of the device pool."""
    config: Mapping[str, Any] | None = None
    """On a server, its `config.toml`. A spec may then name no command or path of its own."""
    cluster: str | None = None
    """The address of a Dask scheduler on which to run the trials."""
    kept: dict[Hashable, Any] = field(default_factory=dict)
    """What checking the spec has read, so that running it need not read that again."""
    reading: list[str] = field(default_factory=list)
    """What a runner reads from its trials, once the first has shown it."""
    notes: list[str] = field(default_factory=list)
    """Sentences that a runner wants in the result."""

    def note(self, *notes: str) -> None:
        """Add to the result's notes, each once."""
        self.notes.extend(note for note in dict.fromkeys(notes) if note not in self.notes)
