import pytest
from pydantic import BaseModel, create_model

from cardprobe.serve.schema_changes import schema_changes
from tests.serve.visits import booking

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def told(before, after, field="inputSchema"):
    changes = schema_changes({"tool": "t", "field": field, "before": before, "after": after})
    return [f"{', '.join(change.arguments)}: {change.said}" for change in changes]


def taking(required=(), **arguments):
    return {"type": "object", "properties": arguments, "required": list(required)}


def test_each_change_names_its_argument_and_its_place():
    before, after = (booking(changed)[0]["inputSchema"] for changed in (False, True))
    changes = schema_changes({"field": "inputSchema", "before": before, "after": after})
    assert [(*change.arguments, change.pointer, change.said) for change in changes] == [
        ("seating", "/properties/seating", "now required"),
        ("card", "/properties/card", "added (string, required)"),
        ("note", "/properties/note", "removed"),
        ("seating", "/properties/seating", 'enum no longer allows "terrace"'),
        ("seating", "/properties/seating", 'enum now allows "bar"'),
        ("guests[].age", "/$defs/Guest/properties/age", "type was string, and is now integer"),
    ]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (taking(["b"], b=TEXT), taking(b=TEXT), "a.b: no longer required"),
        (taking(type=TEXT), taking(type=NUMBER), "a.type: type was string, and is now number"),
        (taking(), taking(required=[]) | {"additionalProperties": False},
         "a: additionalProperties added: false"),
        ({"items": taking()}, {"items": taking(b=TEXT)}, "a[].b: added (string, optional)"),
        ({"anyOf": [TEXT, TEXT]}, {"anyOf": [TEXT, NUMBER]},
         "a: type was string, and is now number"),
        (TEXT, {"type": ["string", "null"]}, "a: type was string, and is now null or string"),
        ({"default": 1}, {"default": True}, "a: default was 1, and is now true"),
        ({"default": None}, {}, "a: default removed: it was null"),
        ({"description": "x"}, {"description": "y"}, "a: description changed"),
        (True, TEXT, 'a: was true, and is now {"type": "string"}'),
        ({"required": True}, {"required": False}, "a: required was true, and is now false"),
        ({"properties": 1}, {"properties": 2}, "a: properties was 1, and is now 2"),
    ],
)  # fmt: skip
def test_one_change(before, after, expected):
    assert told(taking(a=before), taking(a=after)) == [expected]


def test_a_new_order_of_a_set_is_no_change():
    before = taking("ab", a={"enum": [1, 2]}, b={"type": ["null", "string"]})
    assert told(before, taking("ba", a={"enum": [2, 1]}, b={"type": ["string", "null"]})) == []


def test_a_new_tool_lists_its_arguments_and_other_fields_list_nothing():
    assert told(None, taking("a", a=TEXT)) == ["a: added (string, required)"]
    assert told(taking(), taking(a=TEXT), "annotations") == told("x", taking(a=TEXT)) == []


def test_a_definition_is_named_by_the_arguments_that_use_it():
    def schema(kind) -> dict:
        place: type[BaseModel] = create_model("Place", zip=(kind, ...))
        leg = create_model("Leg", to=(place | None, None))
        return create_model("Trip", home=(place, ...), legs=(list[leg], ...)).model_json_schema()

    expected = "home.zip, legs[].to.zip: type was integer, and is now string"
    assert told(schema(int), schema(str)) == [expected]


def test_definitions_that_are_unused_or_refer_to_each_other():
    def schema(kind):
        links = {f"to{n}": {"$ref": f"#/$defs/N{n}"} for n in range(30)}
        nodes = {f"N{n}": taking(**links) for n in range(30)}
        nodes["N0"]["properties"] = links | {"id": kind}
        return taking(root=links["to0"]) | {"$defs": nodes | {"Spare": kind}}

    assert told(schema(TEXT), schema(NUMBER)) == [
        "root.id: type was string, and is now number",
        "$defs.Spare: type was string, and is now number",
    ]


def test_a_long_name_and_a_long_chain_of_definitions_are_cut():
    long = "w" * 9000
    (change,) = told(taking(**{long: taking()}), taking(**{long: taking(id=TEXT)}))
    assert len(change) < 400 and "ww.id: added" in change
    chain = {f"N{n}": taking(next={"$ref": f"#/$defs/N{n + 1}"}) for n in range(50)}
    before, after = (chain["N0"] | {"$defs": chain | {"N50": end}} for end in (TEXT, NUMBER))
    assert told(before, after) == ["$defs.N50: type was string, and is now number"]


def test_an_alternative_that_comes_or_goes_is_named_alone():
    shared = {"type": "string", "description": "Long enough to fill the line. " * 5}
    before, after = (
        {"properties": {"when": {"anyOf": [shared, *others]}}}
        for others in ([{"type": "null"}], [{"type": "integer"}, {"type": "boolean"}])
    )
    found = schema_changes({"tool": "t", "field": "inputSchema", "before": before, "after": after})
    assert [(change.arguments, change.said) for change in found] == [
        (["when"], 'anyOf lost {"type": "null"}'),
        (["when"], 'anyOf gained {"type": "integer"}'),
        (["when"], 'anyOf gained {"type": "boolean"}'),
    ]
