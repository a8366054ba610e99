"""What students may answer, beside each exercise's own solution.

For each exercise in order: answers that are right, and wrong ones with words that their objection
must have. A notebook needs no entry here.
"""

ANOTHER, ELSE, DOES_NOT, WHOLE = "another pass", "something else", "does not do", "whole pipeline"

TRIPLE = "define i32 @f(i32 %x, i32 %y) {{\n%triple = mul {} i32 %x, 3\n{}\nret i32 %r\n}}"

ANSWERS = {
    "00-first-function": [
        (
            ["loop, entry", ["%entry", "loop:"]],
            [("entry", "missing 1"), ("loop done", "has 1 item")],
        ),
        (["48"], [(24, ELSE), (0, ELSE), (720, ELSE)]),
        (["24"], [(12, ELSE), (3, ELSE)]),
        (
            [
                TRIPLE.format("nsw", "%r = sub nsw i32 %triple, %y"),
                "; 3 * x - y\n" + TRIPLE.format("", "%r = sub i32 %triple, %y"),
                TRIPLE.format("", "%minus = mul i32 %y, -1\n%r = add i32 %minus, %triple"),
                "define i32 @f(i32, i32) {\n%3 = mul i32 3, %0\n%4 = sub i32 %3, %1\nret i32 %4}",
            ],
            [
                (TRIPLE.format("", "%r = sub i32 %y, %triple"), "should be 7, and yours is -7"),
                (
                    TRIPLE.format("", "%low = and i32 %y, 255\n%r = sub i32 %triple, %low"),
                    "is wrong",
                ),
                (TRIPLE.format("nuw", "%r = sub i32 %triple, %y"), "poison"),
                (TRIPLE.format("", "%r = sub %triple, %y"), "expected"),
                ("%r = mul i32 %x, 3", "a whole function"),
                ("define void @g() { ret void }", "call it @f"),
                ("define i8 @f(i8 %x) { ret i8 %x }", "type"),
            ],
        ),
    ],
    "01-tour": [
        (["7", 7.0], [(8, ELSE), ("seven", "a number")]),
        (["SROA", "SROAPass", "sroa<modify-cfg>", " sroa"], [("mem2reg", ANOTHER)]),
    ],
    "02-dominance": [
        (["%for.cond", ["for.cond"]], [("for.body", ELSE), ("entry for.cond", "one name")]),
        (["%if.end", " if.end "], [("if.then", ELSE), ("for.inc", ELSE)]),
        (
            ["for.inc, if.end, for.body, for.cond", ("%for.cond", "for.body", "if.end", "for.inc")],
            [(["for.body", "if.end", "for.inc"], "answer is missing 1 item")],
        ),
    ],
    "03-ssa": [
        (["for.cond if.end", {"%if.end", "%for.cond"}], [("if.end", "missing 1")]),
        (["3", " 3 "], [(2, ELSE), ("4", ELSE)]),
        (["%b, %c", "['c', 'b']"], [("b", "missing 1"), ("a b c", "has 1 item")]),
    ],
    "07-scalar": [
        (
            [
                "mem2reg,sccp,loop-deletion,simplifycfg<no-keep-loops>",
                ["sroa", "ipsccp", "loop-deletion", "simplifycfg"],
                "function(mem2reg, sccp, loop(loop-deletion), simplifycfg),",
            ],
            [
                ("O2", WHOLE),
                ("default<O1>", WHOLE),
                ("numba", WHOLE),
                ("scc-oz-module-inliner", WHOLE),
                ("mem2reg sccp dce loop-deletion simplifycfg", "5 passes"),
                ("mem2reg,sccp", "That leaves"),
                ("mem2reg,scpp", "Did you mean 'sccp'"),
                (4, "in quotes"),
            ],
        ),
        (["1", 1.0], [(2, ELSE), (True, "a number")]),
        (
            ["module(ipsccp)", ["ipsccp"], "newgvn"],
            [
                ("O2", WHOLE),
                ("sccp,dce", "one pass"),
                ("function(sccp)", "other than"),
                ("add_sccp_pass", "other than"),
                ("gvn", DOES_NOT),
            ],
        ),
    ],
    "08-aliasing": [
        ([" MayAlias", ["MayAlias"]], [("NoAlias", ELSE), ("PartialAlias", ELSE)]),
        (["other_type, same_type", ("@same_type", "@other_type")], [("same_type", "missing 1")]),
        (["p", "%q", " q"], [("f", DOES_NOT), ("c", "one of p, q and f"), ("p, q", "one of")]),
    ],
    "09-loops": [
        (["4", 4.0], [(1, ELSE)]),
        (
            ["znver2", "x86-64-v3", "skylake-avx512", " Haswell", "sandybridge"],
            [
                ("znver4", "takes 16"),
                ("knl", "takes 16"),
                ("nehalem", "takes 4"),
                ("haswel", "Did"),
            ],
        ),
        (["Reassoc "], [("fast", "one of"), ("reassoc nsz", "one of"), ("contract", DOES_NOT)]),
    ],
    "10-inlining": [
        (["digits, mix", {"@mix", "@digits"}], [("mix", "missing 1")]),
        (["30", 35], [(0, "digits and mix"), (225, "nothing"), ("low", "")]),
    ],
    "11-inside-instcombine": [
        (["%neg", ["neg"]], [("not", ELSE), ("sum", ELSE)]),
        (
            ["32", 2**31],
            [(8, "over 8"), (12, "`urem`"), (2**31 + 1, "`select`"), (2**32 + 16, "fits")],
        ),
        (
            ["early-cse", "GVN"],
            [
                ("O1", WHOLE),
                ("function(instcombine)", "other than"),
                ("sccp", "still there"),
                ("strip", "still there"),
                ("metarenamer", "still there"),
            ],
        ),
    ],
    "12-inside-o2": [
        (["LoopVectorizePass", "-loop-vectorize"], [("loop-unroll", ANOTHER), ("O2", ANOTHER)]),
        (["SLP-Vectorizer", ["slp-vectorizer"]], [("loop-vectorize", ANOTHER)]),
        (
            ["loop_vectorization", "vectorise loops"],
            [("slp_vectorization", DOES_NOT), ("loop-vectorize", "one of"), (False, "one of")],
        ),
    ],
    "13-debugging": [
        (["InstCombine", "add_instruction_combine_pass"], [("tailcallelim", ANOTHER)]),
        (
            ["gvn", ["sroa", "instsimplify"]],
            [("O1", WHOLE), ("early-cse<memssa>", "without early-cse"), ("mem2reg", DOES_NOT)],
        ),
        (["2147483647", "0x7fffffff"], [(-(2**31), DOES_NOT), (2**40, "fits")]),
    ],
    "14-back-end": [
        (["2", 1024], [(10, "still has mul"), (1, "above 1"), ("eight", "whole number")]),
        (["Legalize"], [("legalize-types", "does not remove"), ("isel", "one of")]),
        (["4"], [(1, ELSE)]),
        (["8", 8.0], [(2, ELSE)]),
        (["0", 0.0], [(2, ELSE), (False, "a number")]),
        (["prologepilog", "AArch64-ldst-opt"], [("greedy", DOES_NOT), ("ldp", "one of")]),
    ],
    "15-numba": [
        (
            [{"fastmath": {"reassoc"}}, "{'fastmath': True}"],
            [
                ("fastmath", "as a dict"),
                ({"fastmat": True}, "Did you mean 'fastmath'"),
                ({"error_model": "numpy"}, DOES_NOT),
            ],
        ),
        (["False", "no"], [(True, ELSE), ("maybe", "True or False")]),
    ],
    "17-plugin": [
        ([-7, "-3"], [(-2, "the same"), (7, "the same"), (0.5, "integer")]),
        (["function(reassociate)"], [("instcombine", DOES_NOT), ("reassociate,dce", "one pass")]),
    ],
    "18-poison": [
        (["-128"], [(127, "only where"), (0, "only where"), (128, "from -128 to 127")]),
        ([], [("instcombine", "of your own")]),
        (
            ["%f = freeze i1 %b\n%r = mul i1 %f, %a ; with no select or br"],
            [
                ("%r = and i1 %a, %b", "%b = poison"),
                ("%f = freeze i1 %a\n%r = and i1 %f, %b", "%b = poison"),
                ("%t = and i1 %a, %b\n%r = freeze i1 %t", "is wrong"),
                ("%r = select i1 %a, i1 %b, i1 false", "no select"),
                ("%r=select i1 %a, i1 %b, i1 false", "no select"),
            ],
        ),
    ],
    "19-whole-program": [
        (
            ["@scramble, @scale"],
            [("scramble", "missing 1"), ("scale spare scramble", "has 1 item")],
        ),
        (["121", 121.0], [(120, "not imported"), (200, "a lower limit"), (0, "from 1 to")]),
        (["no"], [(True, ELSE)]),
        (["no"], [(True, ELSE)]),
    ],
}
