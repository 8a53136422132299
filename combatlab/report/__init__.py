"""The report in an output folder: `index.html`, and each executed notebook as a page. It needs no network."""

from combatlab.report.index import note_run, write_index
from combatlab.report.pages import write_page

__all__ = ["note_run", "write_index", "write_page"]
