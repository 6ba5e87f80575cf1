"""Where a job runs: what its spec does not say, and what must not change its answer."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from halfstep.studies.results import Progress

if TYPE_CHECKING:
    from halfstep.studies.storage.store import TrialStore


@dataclass(frozen=True)
class Context:
    """The surroundings of one job. The defaults suit a call from Python: nothing is stored."""

    name: str = "halfstep"
    """The Optuna study's name. A job with several studies uses `name/…` for each."""
    store: "TrialStore | None" = None
    """Where trials persist. Trials already stored under `name` are reused, not run again."""
    dataset: Callable[[str], object] = Path
    """Turns `problem.dataset` into a file's path, or into a table held in memory."""
    on_progress: Callable[[Progress], None] = lambda progress: None
    folder: Path | None = None
    """This job's own folder, for its trials' logs and outputs."""
    home: Path | None = None
    """The folder of halfstep's state: left out of scratch copies, and home of the device pool."""
    config: Mapping[str, Any] | None = None
    """On a server, its `config.toml`. A spec may then name no command or path of its own."""
    cluster: str | None = None
    """The address of a Dask scheduler on which to run the trials."""
    kept: dict[Hashable, Any] = field(default_factory=dict)
    """What checking the spec has read, so that running it need not read that again."""
    notes: list[str] = field(default_factory=list)
    """Sentences that a runner wants in the result."""
