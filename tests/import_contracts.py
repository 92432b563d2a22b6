"""A contract for `lint-imports`. Its check for circles looks at siblings, and so misses this kind."""

from importlinter import Contract, ContractCheck, fields, output


class NoImportUpwards(Contract):
    """No module imports a package that it lies in, whose `__init__` may be importing it."""

    package = fields.StringField()

    def check(self, graph, verbose):
        found = [
            f"{module} imports {imported}"
            for module in sorted(graph.find_descendants(self.package))
            for imported in graph.find_modules_directly_imported_by(module)
            if module.startswith(f"{imported}.")
        ]
        return ContractCheck(kept=not found, metadata={"found": found})

    def render_broken_contract(self, check):
        for line in check.metadata["found"]:
            output.print_error(line)
