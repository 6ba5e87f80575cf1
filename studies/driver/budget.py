"""What a job may spend."""

import math
import time
from dataclasses import dataclass, field

from halfstep.studies.search.settings import Search


@dataclass
class Budget:
    """The one clock of a job, and the runs that its finished studies took."""

    began: float = field(default_factory=time.time)
    runs: float = 0.0

    def seconds_left(self, search: Search) -> float:
        return (search.budget or math.inf) - (time.time() - self.began)

    def runs_left(self, search: Search) -> float:
        return (search.max_runs or math.inf) - self.runs

    def spent(self, search: Search) -> bool:
        """Whether there is no room for another study."""
        return self.seconds_left(search) < 0 or self.runs_left(search) < 1
