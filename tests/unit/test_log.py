"""The log's decoder, on files laid out by hand as native/record/Log.h says."""

import random
import struct

import pytest

from passexplorer.engine.log import Log, steps_finished
from passexplorer.store import schema
from passexplorer.store.schema import BUFFER_BYTES, TABLES, Document


def written(*appends):
    """The bytes of a log to which each (table, bytes) has been appended in turn."""
    sizes, body = dict.fromkeys(TABLES, 0), bytearray()
    buffers = {table: bytearray(BUFFER_BYTES) for table in TABLES}
    for table, data in appends:
        for byte in data:
            buffers[table][sizes[table] % BUFFER_BYTES] = byte
            sizes[table] += 1
            if sizes[table] % BUFFER_BYTES == 0:
                body += struct.pack("Q", TABLES.index(table)) + buffers[table]
    return struct.pack(f"{len(TABLES)}Q", *sizes.values()) + b"".join(buffers.values()) + body


@pytest.fixture
def opened(tmp_path):
    with (tmp_path / "log").open("w+b", buffering=0) as file:
        yield lambda data: (file.write(data), file.fileno())[1]


def end_row(ordinal):
    return schema.EndRow, struct.pack("=I??I", ordinal, False, True, 7)


def test_a_job_that_wrote_nothing(opened):
    log = Log(descriptor := opened(b""))
    assert ({len(log[table]) for table in TABLES}, log.strings) == ({0}, [])
    assert steps_finished(descriptor) == 0


def test_rows_are_packed_without_padding(opened):
    descriptor = opened(written(end_row(1), end_row(0)))
    assert Log(descriptor)[schema.EndRow].tolist() == [(1, False, True, 7), (0, False, True, 7)]
    assert steps_finished(descriptor) == 2


@pytest.mark.parametrize("seed", range(5))
def test_tables_that_fill_their_buffers_in_turn_come_back_whole(opened, seed):
    dice = random.Random(seed)
    tables = schema.NodeByteRow, schema.StringByteRow, schema.DocumentByteRow
    sizes = 1, 100, BUFFER_BYTES - 1, BUFFER_BYTES, 2 * BUFFER_BYTES + 5
    appends = [(dice.choice(tables), dice.randbytes(dice.choice(sizes))) for _ in range(12)]
    log = Log(opened(written(*appends)))
    for table in tables:
        assert log[table].tobytes() == b"".join(data for target, data in appends if target is table)


def test_a_row_that_a_crash_cut_short_is_left_out(opened):
    table, row = end_row(1)
    descriptor = opened(written(end_row(0), (table, row[:-1])))
    assert Log(descriptor)[table]["ordinal"].tolist() == [0]
    assert steps_finished(descriptor) == 1


def test_a_buffer_that_a_crash_left_half_written_is_read_from_the_head(opened):
    kept = b"x" * (BUFFER_BYTES - 1)
    torn = struct.pack("Q", TABLES.index(schema.NodeByteRow)) + b"y" * 100
    log = Log(opened(written((schema.NodeByteRow, kept)) + torn))
    assert log[schema.NodeByteRow].tobytes() == kept


def test_strings_and_documents_need_not_be_utf_8(opened):
    def document(kind, end):
        return schema.DocumentRow, struct.pack("=BIIQ", kind, 0, 1, end)

    data = written(
        (schema.StringByteRow, "é".encode() + b"\xff"),
        (schema.StringRow, struct.pack("3Q", 0, 2, 3)),
        (schema.DocumentByteRow, b"one\xfetwothree"),
        *(document(Document.MODULE, 4), document(Document.FILE, 7), document(Document.MODULE, 12)),
    )
    log = Log(opened(data))
    assert log.strings == ["", "é", r"\xff"]
    assert log.texts(Document.MODULE) == [r"one\xfe", "three"]
    assert log.texts(Document.ASSEMBLY) == []
