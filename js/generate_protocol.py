"""Print js/protocol.ts, from the schema in featviz_widget/_protocol/. `make bundle` writes it; `make lint` compares."""

import ast
from pathlib import Path

SCHEMA = "featviz_widget/_protocol/schema.py"
NAMES = {"int": "number", "float": "number", "str": "string", "bool": "boolean"}


def typescript(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return NAMES.get(name, name)
        case ast.Constant(None):
            return "null"
        case ast.Constant(str(text)):
            return f'"{text}"'
        case ast.BinOp(left, ast.BitOr(), right):
            return f"{typescript(left)} | {typescript(right)}"
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple([_, ast.Constant(str(arrays))])):
            return arrays
        case ast.Subscript(ast.Name("Literal"), members):
            return " | ".join(map(typescript, getattr(members, "elts", [members])))
        case ast.Subscript(ast.Name("tuple"), ast.Tuple(members)):
            return f"[{', '.join(map(typescript, members))}]"
        case ast.Subscript(ast.Name("dict"), ast.Tuple([_, member])):
            return f"Record<string, {typescript(member)}>"
        case ast.Subscript(ast.Name("list" | "Sequence"), member):
            return f"({typescript(member)})[]" if isinstance(member, ast.BinOp) else f"{typescript(member)}[]"
    raise ValueError(f"{SCHEMA}, line {node.lineno}: {ast.unparse(node)} has no TypeScript type.")


def generate() -> str:
    source = (Path(__file__).parent.parent / SCHEMA).read_text("utf-8")
    comments = [line.partition("  # ")[2] for line in source.splitlines()]

    def commented(node: ast.stmt, code: str, indent: str = "") -> str:
        comment = comments[node.lineno - 1]
        return f"{indent}/** {comment} */\n" * bool(comment) + f"{indent}{code};\n"

    parts = [f"// Generated from {SCHEMA} by `make bundle`. Do not edit.\n"]
    for node in ast.parse(source).body:
        match node:
            case ast.AnnAssign(ast.Name(name), _, value):
                parts.append(commented(node, f"export type {name} = {typescript(value)}"))
            case ast.ClassDef(name, [ast.Name(base)], _, fields):
                body = (commented(each, f"{each.target.id}: {typescript(each.annotation)}", "  ") for each in fields)
                parent = "" if base == "TypedDict" else f" extends {base}"
                parts.append(f"export interface {name}{parent} {{\n{''.join(body)}}}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(generate(), end="")
