import math
import random
import struct

import pytest

from sqlmine.core.plan import Plan
from sqlmine.core.scoring import probability_names
from sqlmine.core.variables import raw
from sqlmine.sqlgen import case, column, literal, named, one_of, product, render, sql, table, total


def value(con, tree):
    return con.sql(render(sql("SELECT $x", x=tree))).fetchall()[0][0]


def test_doubles_survive_bit_for_bit(con):
    draw = random.Random(0)
    numbers = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(300)] + [0.1, 5e-324, 1e22, 100.0, -math.inf]
    numbers = [number for number in numbers if not math.isnan(number)]
    assert value(con, sql("[$all]", all=numbers)) == numbers


def test_negative_constants_never_make_a_comment(con):
    assert value(con, sql("1 - $a * -$b", a=-2.0, b=-3)) == 7


def test_integers_times_long_constants_do_not_overflow(con):
    tree = product([sql("CAST(2000000000 AS INTEGER)"), 0.1234567890123456, 100000.12345678912])
    assert value(con, tree) == 2000000000 * 0.1234567890123456 * 100000.12345678912


def test_operands_keep_their_brackets(con):
    assert value(con, sql("$a * $b", a=sql("1 + 2"), b=total([3, 4]))) == 21


@pytest.mark.parametrize("text", ["O'Hare", "a\\", "'; DROP TABLE t; --", "$x ?", "", "nul\0here", 'é"\n'])
def test_text_stays_text(con, text):
    name = text.replace("\0", "") or "empty"
    query = sql("SELECT $c FROM $rows", c=column(name), rows=sql("SELECT $v", v=named({name: text})))
    assert con.sql(render(query)).fetchall() == [(text,)]


def test_a_sum_of_five_thousand_terms_runs(con):
    assert value(con, total(literal(float(n)) for n in range(5000))) == sum(range(5000))


def test_the_binder_refuses_a_missing_or_spare_value():
    with pytest.raises(TypeError):
        sql("$a + $b", a=1)
    with pytest.raises(TypeError):
        sql("$a", a=1, b=2)


def test_a_plan_names_each_value_once_and_skips_unused_ones(con):
    con.execute("CREATE TABLE doubled AS SELECT 1e0 AS x")
    plan = Plan()
    x = plan.read("x", raw("x"))
    plan.read("unused", raw("no such column"))
    for _ in range(40):
        x = plan.define("doubled", "x", sql("$x + $x", x=x))
    text = render(plan.query(table("doubled"), {"y": x}))
    assert len(text) < 5000
    assert con.sql(text).fetchall() == [(2.0**40,)]


def test_a_missing_column_is_never_taken_from_an_alias(con):
    con.execute("CREATE TABLE t AS SELECT 1 AS a")
    plan = Plan()
    outputs = {"first": plan.read("b", raw("a")), "second": plan.read("c", raw("b"))}
    with pytest.raises(Exception, match='"b"'):
        con.sql(render(plan.query(table("t"), outputs)))


def test_probability_names_differ_on_every_engine():
    names = probability_names(["a", "A", "a_2", "é" * 40, "é" * 41])
    assert names[:3] == ["p_a", "p_A_3", "p_a_2"]
    assert len({name.casefold() for name in names}) == 5
    assert max(len(name.encode()) for name in names) <= 63


@pytest.mark.parametrize("count", [3, 20, 200])
def test_a_list_of_levels_is_joined_if_long_even_within_a_case(con, warehouse, count):
    levels = [f"it's {at}" for at in range(count)]
    value = case([(sql("x = 'new'"), False)], one_of(column("x"), levels))
    rows = sql("SELECT unnest([$all]) AS x", all=[levels[-1], "new", "IT'S 0", None])
    query = warehouse.engine.native(sql("SELECT $value FROM $rows AS t ORDER BY x NULLS LAST", value=value, rows=rows))
    assert con.sql(query).fetchall() == [(False,), (True,), (False,), (None,)]
    assert ("MARK" in con.sql(f"EXPLAIN (FORMAT json) {query}").fetchall()[0][1]) == (count == 200)
