"""A file and its `.local` override as bytes to change: each change goes where it takes effect."""

import codecs
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from px0.errors import InvalidError
from px0.files import write_atomically
from px0.store import Store
from px0.yamlfile.editing import data_of, with_keys
from px0.yamlfile.sources import MAX_BYTES, Sources, decode, local_of, read_source
from px0.yamlfile.spelling import Verbatim


def leaves(data: Any, key: str = "") -> set[str]:
    """The dotted key of each value that is no map."""
    if not isinstance(data, dict):
        return {key}
    return {leaf for name, item in data.items() for leaf in leaves(item, f"{key}.{name}" if key else name)}


class Layer:
    """One file, which need not exist. Changes are kept here until `save`."""

    def __init__(self, store: Store, path: Path) -> None:
        self.path, self.label = path, store.label(path)
        self.saved = read_source(path, self.label)
        self.source = self.saved or b""

    @property
    def text(self) -> str:
        return decode(self.source)

    @property
    def is_changed(self) -> bool:
        return self.source != (self.saved or b"")

    @property
    def lost_keys(self) -> set[str]:
        """Those that it had when it was read, and has no longer."""
        return leaves(data_of(self.saved or b"", self.label)) - leaves(data_of(self.source, self.label))

    @property
    def is_whole(self) -> bool:
        """Whether `text` has all that the file has."""
        return len(self.source) <= MAX_BYTES and self._encoded(self.text) == self.source

    def rewrite(self, text: str) -> None:
        self.source = self._encoded(text)

    def _encoded(self, text: str) -> bytes:
        """In the encoding that the file has."""
        text = text.removeprefix("\ufeff")
        if self.source.startswith(codecs.BOM_UTF16_BE):
            return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
        return text.encode(json.detect_encoding(self.source))

    def change(self, changes: Mapping[str, Any]) -> None:
        if changes:
            # Refuses bytes that are no text, before decoding could replace them.
            data_of(self.source, self.label)
            self.rewrite(with_keys(self.text, changes, self.label))

    def find(self, key: str) -> tuple[str, Any] | None:
        """The key and its value; or else a key above it that is no map, and so hides it."""
        value: Any = data_of(self.source, self.label)
        names = key.split(".")
        for depth, name in enumerate(names):
            if not isinstance(value, dict):
                return ".".join(names[:depth]), value
            if name not in value:
                return None
            value = value[name]
        return key, value

    def value(self, key: str) -> Any:
        found = self.find(key)
        return found[1] if found and found[0] == key else None

    def save(self) -> None:
        if self.is_changed:
            write_atomically(self.path, self.source, overwrite=self.saved is not None)


class Layers:
    def __init__(self, store: Store, path: Path) -> None:
        self.own, self.local = Layer(store, path), Layer(store, local_of(path))

    @property
    def sources(self) -> Sources:
        return [(self.own.label, self.own.source), (self.local.label, self.local.source)]

    @property
    def changed(self) -> list[str]:
        return [layer.label for layer in (self.own, self.local) if layer.is_changed]

    def value(self, key: str) -> Any:
        return (self.local if self.local.find(key) else self.own).value(key)

    def change(self, changes: Mapping[str, Any], private: Collection[str] = ()) -> None:
        """None removes a key from both. A `private` key, or one that the override has, is set there."""
        own = dict(changes)
        local: dict[str, Any] = {}
        for key, value in changes.items():
            if value is None:
                local[key] = None
            elif key not in private and self._merges_with_override(key, value):
                continue
            elif (found := self.local.find(key)) or key in private:
                hidden = self.own.value(found[0]) if found and found[0] != key else None
                if found and isinstance(hidden, dict) and hidden.keys() - {key.removeprefix(f"{found[0]}.")}:
                    raise InvalidError(
                        f'{self.local.label} overrides all of "{found[0]}", and setting {key} there would'
                        f" bring back what {self.own.label} has; take that line out first"
                    )
                local[key] = own.pop(key)
        self.own.change(own)
        self.local.change(local)

    def _merges_with_override(self, key: str, value: Any) -> bool:
        """A map goes in the shared file, as in the override it would take the place of the secrets there."""
        value = data_of(f"value: {value}".encode(), "")["value"] if isinstance(value, Verbatim) else value
        if not (isinstance(value, dict) and isinstance(overridden := self.local.value(key), dict)):
            return False
        if both := sorted(leaves(value, key) & leaves(overridden, key)):
            raise InvalidError(
                f"{self.local.label} sets {both[0]}; leave it out of the map, and set it by itself"
            )
        return True

    def change_locally(self, changes: Mapping[str, Any]) -> None:
        """Leave the shared file alone: a key of its own is removed by a null in the override."""
        hidden = [key for key, value in changes.items() if value is None and self.own.value(key) is not None]
        self.change({key: value for key, value in changes.items() if value is not None}, changes)
        removed = [key for key, value in changes.items() if value is None]
        self.local.change({key: Verbatim("null") if key in hidden else None for key in removed})

    def save(self) -> None:
        """The override first: a tick must never see a new workflow without it."""
        if self.local.is_changed and not self.local.text.strip() and not self.local.path.is_symlink():
            self.local.path.unlink(missing_ok=True)
        else:
            self.local.save()
        self.own.save()
