"""Takes the interpreter's function table out of the cost of every call.

componentize-py links shared libraries. One module defines the function table, and libpython writes
its 5,000 functions there whenever it is instantiated, which is most of a small call's time.
Wasmtime fills a table on demand only if the module that defines it also lists its contents.

So libpython gets a private table of its functions, and the shared one starts out as stubs. A stub
has libpython copy the real function over it, and then calls that, as a native loader binds a symbol
on first use. No index changes, so the snapshot's function pointers stay valid.
"""

from dataclasses import dataclass

from wasm_binary import Binary, Reader, Section, number, sized, vector

_CORE_MODULE = 1
_TYPE, _IMPORT, _FUNCTION, _TABLE, _GLOBAL, _EXPORT, _ELEMENT, _CODE = 1, 2, 3, 4, 6, 7, 9, 10
_FUNCTION_KIND, _TABLE_KIND, _MEMORY_KIND, _GLOBAL_KIND = range(4)

_I32, _FUNCREF, _FUNCTION_TYPE = b"\x7f", b"\x70", b"\x60"
_END, _CALL_INDIRECT, _RETURN_CALL, _RETURN_CALL_INDIRECT = b"\x0b", b"\x11", b"\x12", b"\x13"
_LOCAL_GET, _GLOBAL_GET, _TABLE_GET, _TABLE_SET = b"\x20", b"\x23", b"\x25", b"\x26"
_I32_CONST, _I32_SUB = b"\x41", b"\x6b"
_SHARED_TABLE, _PRIVATE_TABLE = b"\x00", b"\x01"


@dataclass(frozen=True)
class Signature:
    parameters: bytes
    results: bytes

    def encode(self) -> bytes:
        return _FUNCTION_TYPE + sized(self.parameters) + sized(self.results)


_BINDER = Signature(_I32, b"")


def bind_on_first_use(component: Binary) -> None:
    modules = [section for section in component.sections if section.id == _CORE_MODULE]
    owner_section = modules[0]
    python_section = max(modules[1:], key=lambda section: len(section.data))
    owner, python = Binary(owner_section.data), Binary(python_section.data)
    first_slot = _exported_constant(owner, b"libpython3.14.so:table_base")
    binder_slot = _add_slot(owner)
    signatures = _make_table_private(python, first_slot, binder_slot)
    _add_stubs(owner, signatures, first_slot, binder_slot)
    owner_section.data, python_section.data = owner.encode(), python.encode()


def _add_slot(owner: Binary) -> int:
    table = Reader(owner[_TABLE].data)
    table.expect(b"\x01" + _FUNCREF + b"\x00")
    size = table.number()
    owner[_TABLE].data = _table(size + 1)
    return size


def _make_table_private(python: Binary, first_slot: int, binder_slot: int) -> list[Signature]:
    """Returns the signature of each function that libpython would have put in the shared table."""
    elements = Reader(python[_ELEMENT].data)
    elements.expect(b"\x01\x00" + _GLOBAL_GET + b"\x02" + _END)
    functions = [elements.number() for _ in range(elements.number())]
    signatures = _function_signatures(python)

    slot = _LOCAL_GET + b"\x00"
    real_function = slot + _constant(first_slot) + _I32_SUB + _TABLE_GET + _PRIVATE_TABLE
    python[_FUNCTION].extend([number(python[_TYPE].extend([_BINDER.encode()]))])
    python[_CODE].extend([_body(slot + real_function + _TABLE_SET + _SHARED_TABLE)])
    python.insert_after(_FUNCTION, Section(_TABLE, _table(len(functions))))
    binder = len(signatures)
    python[_ELEMENT].data = vector(
        [_segment(_PRIVATE_TABLE, 0, functions), _segment(_SHARED_TABLE, binder_slot, [binder])]
    )
    return [signatures[function] for function in functions]


def _add_stubs(
    owner: Binary, signatures: list[Signature], first_slot: int, binder_slot: int
) -> None:
    """A stub only adds its slot to the arguments, since thousands of them have to be compiled."""
    distinct = list(dict.fromkeys(signatures))
    with_slot = {it: Signature(it.parameters + _I32, it.results) for it in distinct}
    added = list(dict.fromkeys([_BINDER, *distinct, *with_slot.values()]))
    first_type = owner[_TYPE].extend([signature.encode() for signature in added])
    type_of = {signature: number(index) for index, signature in enumerate(added, first_type)}
    first_dispatcher = len(_imported_function_types(owner)) + owner[_FUNCTION].count()
    dispatcher_of = {it: number(index) for index, it in enumerate(distinct, first_dispatcher)}

    def dispatcher(signature: Signature) -> bytes:
        count = len(signature.parameters)
        bind = _LOCAL_GET + number(count) + _constant(binder_slot)
        bind += _CALL_INDIRECT + type_of[_BINDER] + _SHARED_TABLE
        call = _arguments(count + 1) + _RETURN_CALL_INDIRECT + type_of[signature] + _SHARED_TABLE
        return _body(bind + call)

    def stub(slot: int, signature: Signature) -> bytes:
        arguments = _arguments(len(signature.parameters)) + _constant(slot)
        return _body(arguments + _RETURN_CALL + dispatcher_of[signature])

    owner[_FUNCTION].extend([type_of[it] for it in [*with_slot.values(), *signatures]])
    owner[_CODE].extend([dispatcher(signature) for signature in distinct])
    owner[_CODE].extend([stub(slot, it) for slot, it in enumerate(signatures, first_slot)])
    first_stub = first_dispatcher + len(distinct)
    stubs = list(range(first_stub, first_stub + len(signatures)))
    elements = vector([_segment(_SHARED_TABLE, first_slot, stubs)])
    owner.insert_after(_EXPORT, Section(_ELEMENT, elements))


def _exported_constant(module: Binary, name: bytes) -> int:
    exports = Reader(module[_EXPORT].data)
    entries = [(exports.sized(), exports.byte(), exports.number()) for _ in range(exports.number())]
    (index,) = (index for exported, _, index in entries if exported == name)
    definitions = Reader(module[_GLOBAL].data)
    values = []
    for _ in range(definitions.number()):
        definitions.expect(_I32)
        _is_mutable = definitions.byte()
        definitions.expect(_I32_CONST)
        values.append(definitions.number())
        definitions.expect(_END)
    return values[index]


def _function_signatures(module: Binary) -> list[Signature]:
    types, declared = Reader(module[_TYPE].data), Reader(module[_FUNCTION].data)
    signatures = []
    for _ in range(types.number()):
        types.expect(_FUNCTION_TYPE)
        signatures.append(Signature(types.sized(), types.sized()))
    defined = [declared.number() for _ in range(declared.number())]
    return [signatures[index] for index in _imported_function_types(module) + defined]


def _imported_function_types(module: Binary) -> list[int]:
    imports = Reader(module[_IMPORT].data)
    types = []
    for _ in range(imports.number()):
        _module, _name, kind = imports.sized(), imports.sized(), imports.byte()
        if kind == _FUNCTION_KIND:
            types.append(imports.number())
        elif kind == _GLOBAL_KIND:
            imports.take(2)
        else:
            imports.expect(_FUNCREF + b"\x00" if kind == _TABLE_KIND else b"\x00")
            imports.number()
    return types


def _table(size: int) -> bytes:
    return vector([_FUNCREF + b"\x00" + number(size)])


def _segment(table: bytes, offset: int, functions: list[int]) -> bytes:
    return b"\x02" + table + _constant(offset) + _END + b"\x00" + vector(map(number, functions))


def _constant(value: int) -> bytes:
    return _I32_CONST + number(value)


def _arguments(count: int) -> bytes:
    return b"".join(_LOCAL_GET + number(index) for index in range(count))


def _body(code: bytes) -> bytes:
    return sized(vector([]) + code + _END)
