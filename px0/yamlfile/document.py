"""A file and its `.local` override, read as one typed value."""

from typing import Generic

from px0.problems import Problem, ProblemsError, Severity, errors_among
from px0.yamlfile import tree
from px0.yamlfile.convert import Model, convert
from px0.yamlfile.sources import Sources


class Document(Generic[Model]):
    """`value` holds what could be read, so that later checks can add their problems to the same list."""

    def __init__(self, model: type[Model], sources: Sources) -> None:
        self.problems: list[Problem] = []
        self.value: Model | None = None
        self.root = tree.Node({}, sources[0][0] if sources else "", 1)
        try:
            for index, (label, source) in enumerate(sources):
                node = tree.parse(source, label, self.problems)
                if not index:
                    self.root = node
                elif node.value != {}:
                    self.root = tree.merge(self.root, node)
        except ProblemsError as error:
            self.problems += error.problems
        else:
            self.value = convert(self.root, model, self.problems)

    def report(self, key: str, message: str, severity: Severity = Severity.ERROR) -> None:
        node = self.root.find(key)
        self.problems.append(Problem(node.file, node.line, key, message, severity))

    def has(self, key: str) -> bool:
        """Whether the files give the key a value, readable or not."""
        node = self.root.find(key)
        return node is not self.root.find(key.rpartition(".")[0]) and not node.is_null

    def valid(self) -> Model:
        if self.value is None or errors_among(self.problems):
            raise ProblemsError(errors_among(self.problems))
        return self.value
