; With -mergefunc-use-aliases, an alias takes the name of a function that is deleted.
define i32 @first(i32 %x) unnamed_addr {
  %a = mul i32 %x, %x
  %b = add i32 %a, 7
  ret i32 %b
}

define i32 @second(i32 %x) unnamed_addr {
  %a = mul i32 %x, %x
  %b = add i32 %a, 7
  ret i32 %b
}
