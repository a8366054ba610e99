"""A program, and a Python pass that gets one of its three functions wrong."""

import passexplorer as px

IR = """
define i32 @right(i32 %x) {
  %a = mul nsw i32 %x, 8
  ret i32 %a
}

define i32 @broken(i32 %x, ptr %p) {
entry:
  %old = load i32, ptr %p
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %scale, label %keep
scale:
  %twice = mul i32 %old, 2
  %top = mul nsw i32 %x, -2147483648
  %sum = xor i32 %twice, %top
  br label %join
keep:
  %less = sub i32 %old, 1
  br label %join
join:
  %r = phi i32 [ %sum, %scale ], [ %less, %keep ]
  ret i32 %r
}

define <vscale x 4 x i32> @scalable(<vscale x 4 x i32> %v, i32 %x) {
  %a = mul i32 %x, 4
  %r = insertelement <vscale x 4 x i32> %v, i32 %a, i32 0
  ret <vscale x 4 x i32> %r
}
"""


def shifts_pass():
    """Returns the pass. It is made here, so that a worker gets a copy and imports nothing."""

    @px.function_pass
    def shifts(function):
        for product in function.instructions:
            if product.opcode == "mul":
                value, factor = product.operands
                builder = px.ir.Builder(before=product)
                amount = factor.constant.bit_length() - 1
                product.replace_with(builder.shl(value, amount, flags=product.flags))
                function.checkpoint(f"shift by {amount}")

    return shifts
