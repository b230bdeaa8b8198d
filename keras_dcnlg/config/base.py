"""The base of all settings, which checks them and explains what is wrong."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, WrapValidator
from pydantic_core import PydanticCustomError

from keras_dcnlg.errors import InputError, suggest

Count = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
Positive = Annotated[float, Field(gt=0)]
Penalty = Annotated[float, Field(ge=0)]


def setting(default: Any, description: str) -> Any:
    """Declare a setting, with the description that the manual shows."""
    return Field(default=default, description=description)


def either(choices: str) -> WrapValidator:
    """Give a union one message that names its `choices`, in place of one for each of its types."""

    def validated(given: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise PydanticCustomError("either", "should be {choices}", {"choices": choices}) from None

    return WrapValidator(validated)


class Settings(BaseModel):
    """A group of settings that refuses unknown names and wrong values."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Validate `values`; an error starts with `origin`, the place they came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        if problem["type"] == "extra_forbidden":
            if isinstance(problem["input"], dict) and problem["input"]:
                key += f".{next(iter(problem['input']))}"
            same_name = [known for known in cls.names() if known.endswith(f".{key.rpartition('.')[2]}")]
            raise InputError(f"{origin}: unknown setting '{key}'. {suggest(key, same_name or cls.names())}")
        if problem["type"] == "missing":
            raise InputError(f"{origin}: '{key}' is missing. Add it.")
        rule = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        if problem["type"] == "value_error" and isinstance(problem["input"], dict):  # A rule for several settings.
            raise InputError(f"{origin}: {rule}")
        raise InputError(f"{origin}: setting '{key}' {rule}. Received: {problem['input']!r}.")

    @classmethod
    def names(cls) -> list[str]:
        """Return the dotted name of every setting."""
        names: list[str] = []
        for name, field in cls.model_fields.items():
            nested = isinstance(field.default, Settings)
            names += [f"{name}.{key}" for key in field.default.names()] if nested else [name]
        return names
