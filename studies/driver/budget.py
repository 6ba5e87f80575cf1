"""What a job may spend."""

import math
import time
from dataclasses import dataclass, field

from halfstep.studies.search.settings import Search


@dataclass
class Budget:
    """The one clock of a job."""

    began: float = field(default_factory=time.time)

    def seconds_left(self, search: Search) -> float:
        return (search.budget or math.inf) - (time.time() - self.began)
