"""We write Optuna's tables ourselves, so they must have the form that we know."""

from sqlalchemy import Connection, inspect, text

from halfstep.optimizers.errors import InputError

OPTUNA_SCHEMA = "v3.2.0.a"


def check_schema(connection: Connection) -> None:
    """Refuse tables of another schema version. A database with none yet passes."""
    if not inspect(connection).has_table("alembic_version"):
        return
    found = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if found not in (None, OPTUNA_SCHEMA):
        raise InputError(
            f"{connection.engine.url.database} has Optuna's schema {found}, and halfstep writes"
            f" {OPTUNA_SCHEMA}. Run `optuna storage upgrade` on an older storage; for a newer one,"
            " upgrade halfstep",
            "storage",
        )
