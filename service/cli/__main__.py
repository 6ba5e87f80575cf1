"""`python -m halfstep.service.cli` is the `halfstep` command."""

from halfstep.service.cli import main

main(prog_name="halfstep")
