"""An XMP packet as a tree of properties."""

import re
from collections.abc import Iterable, Iterator, Mapping
from xml.dom import minidom
from xml.parsers.expat import ExpatError

GOOGLE = "http://ns.google.com/photos/1.0/"
_LINE_BREAK = "\U0010fffd"  # Stands in for &#xA;, which minidom would lose from an attribute.

Property = minidom.Attr | minidom.Element


def parsed(packet: bytes) -> minidom.Document | None:
    try:
        return minidom.parseString(re.sub(rb"&#(xA|xa|10);", _LINE_BREAK.encode(), packet.strip(b"\0 \r\n")))
    except (ExpatError, ValueError, LookupError):
        return None


def serialised(root: minidom.Document) -> bytes:
    return "\n".join(node.toxml() for node in root.childNodes).replace(_LINE_BREAK, "&#xA;").encode()


def properties(element: minidom.Element) -> Iterator[Property]:
    """XMP may write a property as an attribute or as an element."""
    for node in (*element.attributes.values(), *element.childNodes):
        if isinstance(node, Property):
            yield node


def fields_of(element: minidom.Element, namespace: str) -> dict[str, Property]:
    return {str(p.localName): p for p in properties(element) if re.fullmatch(namespace, p.namespaceURI or "")}


def text_of(field: Property) -> str:
    return "".join(node.nodeValue or "" for node in field.childNodes).strip()


def assign(field: Property, value: float | str) -> None:
    text = value if isinstance(value, str) else f"{value:.6f}".rstrip("0").rstrip(".")
    if isinstance(field, minidom.Attr):
        field.value = text
    elif field.firstChild:
        field.firstChild.nodeValue = text


def update(fields: dict[str, Property], values: Mapping[str, float]) -> None:
    for name in fields.keys() & values.keys():
        assign(fields[name], values[name])


def named(root: minidom.Document, *patterns: str) -> list[Property]:
    """The properties whose namespace, followed by their name, matches a pattern."""
    return [p for p in everything(root) if re.fullmatch("|".join(patterns), f"{p.namespaceURI}{p.localName}")]


def everything(root: minidom.Document) -> list[Property]:
    return [field for element in root.getElementsByTagName("*") for field in properties(element)]


def remove(root: minidom.Document, fields: Iterable[Property]) -> None:
    """With the declarations of namespaces that only they used. Some viewers go by those alone."""
    used = {field.namespaceURI for field in everything(root)}
    for field in dict.fromkeys(fields):
        if isinstance(field, minidom.Attr) and field.ownerElement:
            field.ownerElement.removeAttributeNode(field)
        elif isinstance(field, minidom.Element) and field.parentNode:
            field.parentNode.removeChild(field)
    emptied = used - {field.namespaceURI for field in everything(root)}
    for element in root.getElementsByTagName("*"):
        for name, value in element.attributes.items():
            if name.startswith("xmlns:") and value in emptied:
                element.removeAttribute(name)
