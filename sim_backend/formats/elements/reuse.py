"""Loops, variables, modules and imports."""

from __future__ import annotations

from sim_backend.formats.elements.common import PARTS, PLACE, UNIT_ATTRIBUTES, flag, part, path, plain
from sim_backend.formats.syntax.schema import AttributeSpec as A

REUSE_ELEMENTS = (
    plain(
        "attr",
        "Gives any attributes as defaults to the elements that follow, until its parent closes.",
        *UNIT_ATTRIBUTES,
    ),
    plain(
        "var",
        "Sets a variable for the elements that follow, until its parent closes.",
        A("name", "name", "$name in any value is replaced by the variable's text.", required=True),
        A("value", "text", "The text."),
    ),
    plain(
        "for",
        "Repeats its children.",
        A("var", "name", "The variable that counts."),
        A("begin", "integer", "Its first value.", "0"),
        A("end", "integer", "One past its last value.", required=True),
    ),
    part("module", "Holds elements for an import to copy. Alone it makes nothing.", children=PARTS),
    part(
        "import",
        "A namespace that holds a copy of a module's children, or of those of another file's root.",
        path("path", "The module.", "module"),
        A("filename", "file", "The file, relative to this one.", options=(".xml",)),
        flag("merge", "Put the copy straight into the enclosing element, with no namespace, trn or rot.", False),
        *PLACE,
        children=PARTS,
    ),
    plain(
        "link",
        "A path attribute of its parent, written as a child; or a member of a contact group.",
        A("name", "name", "The attribute."),
        path("path", "What it names.", "body", "cable", "wire", required=True),
    ),
)
