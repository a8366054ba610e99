"""Seeded functions with tangled control flow: loops, self-loops and switches."""

import random

import passexplorer as px


def random_function(seed, count):
    """Returns IR whose blocks jump a few blocks forwards or back, with a dead value in some."""
    chance = random.Random(seed)
    blocks = ["entry:\n br label %b0"]
    for number in range(count):
        other = min(max(number + chance.randint(-3, 4), 0), count)
        cases = " ".join(f"i32 {case}, label %b{other}" for case in range(chance.randint(2, 9)))
        ending = chance.choice(
            [
                f"br i1 %c, label %b{other}, label %b{number + 1}",
                f"br i1 %c, label %b{number + 1}, label %b{other}",
                f"switch i32 %x, label %b{number + 1} [ {cases} ]",
            ]
        )
        dead = f" %dead{number} = add i32 %x, {number}\n" if chance.random() < 0.3 else ""
        blocks.append(f"b{number}:\n{dead} store i32 {number}, ptr %p\n {ending}")
    body = "\n".join([*blocks, f"b{count}:\n ret void"])
    return px.from_source(f"define void @f(i1 %c, i32 %x, ptr %p) {{\n{body}\n}}")
