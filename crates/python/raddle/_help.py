"""What `help` and `inspect.signature` show of a function."""

import inspect

from raddle._function import Function, Parameter

SUMMARIES = {
    "kernel": "A kernel, in groups of {group} threads. By default it covers its first output.",
    "exported": "An exported function.",
    "plain": "A function that is broadcast over arrays.",
    "script": "A script.",
    "diderot": "A Diderot program. It returns a dict of its outputs.",
}


class _Verbatim(str):
    """Text of the program's, which a signature is to show without quotes."""

    def __repr__(self) -> str:
        return str(self)


def signature(function: Function) -> inspect.Signature:
    make = inspect.Parameter
    # A path into a struct is given as a dict for the whole.
    roots = {_root(each.name): each for each in function.parameters.values()}
    listed, has_default = [], False
    for root, each in roots.items():
        kind = make.POSITIONAL_OR_KEYWORD if each.is_positional else make.KEYWORD_ONLY
        default = make.empty if each.default is None else _Verbatim(each.default)
        if each.is_positional and has_default and each.default is None:
            default = _Verbatim("required")
        has_default |= default is not make.empty
        if root.isidentifier():
            listed.append(make(function._escaped(root), kind, default=default))
    options = [make(name, make.KEYWORD_ONLY, default=None) for name in function._options]
    return inspect.Signature(listed + options)


def _root(path: str) -> str:
    return path.partition(".")[0].partition("[")[0]


def describe(function: Function) -> str:
    group = "x".join(map(str, function.group_size or ()))
    lines = [SUMMARIES[function.kind].format(group=group)]
    for title, listed in [("Parameters", function.parameters), ("Returns", function.outputs)]:
        if listed:
            width = max(map(len, listed))
            lines += [
                f"{title}:",
                *(f"  {it.name:{width}}  {_about(it)}" for it in listed.values()),
            ]
    if len(overloads := function._overloads()) > 1:
        lines += ["Overloads:", *(f"  {overload}" for overload in overloads)]
    body = "".join(f"\n    {line}" for line in lines)
    return f"{function.__name__}{signature(function)}{body}"


def _about(parameter: Parameter) -> str:
    default = "" if parameter.default is None else f" = {parameter.default}"
    remarks = filter(None, ["written" * parameter.is_written, parameter.description])
    return "; ".join([parameter.type_name + default, *remarks])
