"""How files and commands name a resource."""

from kbc_iac.model.derived_ids import normalize_accents

MODULE = "module"  # the `kind` of a file that makes an instance of a module


class Address(str):
    """The name of a resource, such as `config.orders`, or of a part of one, such as `config.orders.rows.items`.

    Plans and results hold plain `str`, so users never meet this class.
    """

    __slots__ = ()

    @classmethod
    def of_file(cls, kind: str, key: str) -> "Address":
        return cls(f"{kind}.{key}")

    def part(self, group: str, key: str | None = None) -> "Address":
        """Returns the address of a part: `part("rows", "items")` on `config.orders` is `config.orders.rows.items`."""
        return Address(f"{self}.{group}" if key is None else f"{self}.{group}.{normalize_accents(key)}")

    @property
    def root(self) -> "Address":
        """The address of the whole file: `flow.nightly` for `flow.nightly.schedules.morning`."""
        return Address(".".join(self.split(".")[:2]))

    @property
    def is_part(self) -> bool:
        return self.count(".") > 1

    @property
    def kind(self) -> str:
        """The file's `kind`: `flow` for `flow.nightly`."""
        return self.partition(".")[0]

    @property
    def key(self) -> str:
        """The last step: `orders` for `config.orders`, and `items` for `config.orders.rows.items`."""
        return self.rpartition(".")[2]

    @property
    def parent(self) -> "Address":
        """All but the last step: `config.orders.rows` for `config.orders.rows.items`."""
        return Address(self.rpartition(".")[0])

    @property
    def part_steps(self) -> list[str]:
        """The steps after the file's address: `["rows", "items"]` for `config.orders.rows.items`."""
        return self.split(".")[2:]
