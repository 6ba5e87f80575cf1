"""One readable error for a setting that may take several forms."""

import reprlib

from pydantic import ValidationError, ValidatorFunctionWrapHandler, WrapValidator

from halfstep.optimizers.errors import InputError


def must_be(forms: str) -> WrapValidator:
    """An annotation that replaces pydantic's error for each form of a union by one."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise InputError(f"must be {forms}; got {reprlib.repr(value)}") from None

    return WrapValidator(validate)
