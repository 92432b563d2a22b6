"""A contract for `lint-imports`. Unlike the built-in ones it reads plugins that are not installed."""

import ast
from pathlib import Path

from importlinter import Contract, ContractCheck, fields, output


def exported(module):
    """Its `__all__`, read without importing torch."""
    statements = ast.parse(Path(*module.split("."), "__init__.py").read_text("utf-8")).body
    (names,) = (s.value for s in statements if isinstance(s, ast.Assign) and s.targets[0].id == "__all__")
    return {module, *(f"{module}.{name}" for name in ast.literal_eval(names))}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((node.lineno, prefix + alias.name) for alias in node.names)


def private_imports(folder, public):
    """The built-in tools are private too, except to each other."""
    allowed, guarded = set().union(*map(exported, public)), {"sear", "sear_tools"} - {folder.name}
    return [
        f"{path}:{line} imports {name}"
        for path in sorted(folder.rglob("*.py"))
        if "build" not in path.relative_to(folder).parts
        for line, name in imported(path)
        if name.partition(".")[0] in guarded and name not in allowed
    ]


class PublicApi(Contract):
    folders = fields.ListField(subfield=fields.StringField())
    public = fields.ListField(subfield=fields.StringField())

    def check(self, graph, verbose):
        found = [line for folder in self.folders for line in private_imports(Path(folder), self.public)]
        return ContractCheck(kept=not found, metadata={"found": found})

    def render_broken_contract(self, check):
        for line in check.metadata["found"]:
            output.print_error(line, bold=False)
