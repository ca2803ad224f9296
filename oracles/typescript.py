"""The gates that need the TypeScript compiler, and the type figures."""

from oracles.gate import Gate, Subject


class Judge:
    """Judges JavaScript that was migrated to TypeScript. It keeps one warm compiler for each `Subject.folder`.

    Every method may be called from several threads, on different folders. All gates and figures of one `Subject`
    object share one analysis.

    By default a judgement is whole: it covers the scope and every other TypeScript file that is new or changed since
    the base. To judge one unit, pass `whole=False`: only the scope's files are checked, errors elsewhere do not count,
    and the same warm compiler serves both.
    """

    def static_gates(self, *, whole: bool = True) -> list[Gate]:
        """The gates "complete", "strict", "no hatches" and "same program", in that order."""
        raise NotImplementedError

    def debt_gate(self, *, whole: bool = True) -> Gate:
        """The gate "debt". Its budget comes from the lines of the scope."""
        raise NotImplementedError

    def figures(self, subject: Subject, *, whole: bool = True) -> dict[str, float]:
        """Counts that can be pooled, and the ratios made from them.

        Counts: `lines`, `any_keywords`, `suppressions`, `identifiers`, `any_identifiers`, `parameters`,
        `vague_parameters`, `assertions`, `forced_casts`. Ratios: `any_typed_percent`, `vague_parameters_percent`,
        `assertions_per_100_lines`, `forced_casts_per_100_lines`.
        """
        raise NotImplementedError

    def declarations(self, subject: Subject) -> dict[str, str]:
        """The declaration file that the compiler emits for each file in scope, by its path in the base."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
