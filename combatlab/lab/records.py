"""What each notebook last wrote into a paper's folder: `runs/<notebook>.json`, and the verdicts gathered from them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from combatlab.lab.claims import Claim, Conclusion, claims_table, conclusions_table
from combatlab.lab.errors import InputError
from combatlab.lab.files import write_atomically, write_table

FORMAT = 1


@dataclass
class Record:
    notebook: str
    settings: dict[str, Any]
    files: list[str] = field(default_factory=list)  # relative to the paper's folder
    claims: list[Claim] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)  # beyond the paper

    def save(self, folder: Path) -> None:
        """Write the record, and the paper's `claims.csv` and `conclusions.csv` from all its records."""
        text = json.dumps({"format": FORMAT, **asdict(self)}, indent=1) + "\n"
        write_atomically(folder / "runs" / f"{self.notebook}.json", text)
        with FileLock(folder / ".claims.lock"):  # notebooks of one paper may run side by side
            records = read_records(folder)
            write_table(folder / "claims.csv", claims_table(claim for record in records for claim in record.claims))
            if conclusions := [conclusion for record in records for conclusion in record.conclusions]:
                write_table(folder / "conclusions.csv", conclusions_table(conclusions))
            else:
                (folder / "conclusions.csv").unlink(missing_ok=True)


def read_records(folder: Path) -> list[Record]:
    return [_read(file) for file in sorted(folder.glob("runs/*.json"))]


def _read(file: Path) -> Record:
    try:
        content = json.loads(file.read_bytes())
        if content["format"] <= FORMAT:
            claims = [Claim(*claim) for claim in content["claims"]]
            conclusions = [Conclusion(*row) for row in content.get("conclusions", [])]
            findings = content.get("findings", [])
            return Record(content["notebook"], content["settings"], content["files"], claims, conclusions, findings)
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{file} is truncated or damaged: delete it, and run its notebook again") from None
    raise InputError(f"{file} has format {content['format']}, and this version reads {FORMAT}: upgrade combatlab")
