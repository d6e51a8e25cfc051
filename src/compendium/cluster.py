"""`./run_all.sh cluster`: the `sfumato cluster` command, which here also takes -p NAME VALUE."""

import shlex

import click

from compendium.notebook import RunError, check_name
from sfumato import command

_OPTIONS = {
    str(option.name): option.opts[0]
    for option in command.cluster.params
    if isinstance(option, click.Option) and not option.is_flag
} | {"classes": "--outcome"}


def cluster(arguments: list[str]) -> None:
    """Run the command. Its errors name options as -p does."""
    try:
        command.cluster.main(
            _as_options(arguments), "./run_all.sh cluster", standalone_mode=False, obj=_spelled
        )
    except click.ClickException as error:
        raise RunError(error.format_message()) from None
    except click.Abort:
        raise KeyboardInterrupt from None


def _as_options(arguments: list[str]) -> list[str]:
    """The arguments, with each -p NAME VALUE as --name=VALUE.

    >>> _as_options(["a.csv", "-p", "missing", "-999,NA", "--overwrite"])
    ['a.csv', '--missing=-999,NA', '--overwrite']
    """
    words, options = iter(arguments), []
    for word in words:
        if word != "-p":
            options.append(word)
            continue
        name, value = next(words, ""), next(words, None)
        if value is None:
            raise RunError("-p needs a name and a value.")
        check_name(name, _OPTIONS, "parameter of cluster called")
        options.append(f"{_OPTIONS[name]}={value}")
    return options


def _spelled(option: str, value: object) -> str:
    return f"-p {option} {shlex.quote(str(value))}"
