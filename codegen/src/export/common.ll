; Reads DLPack's tensors and TVM FFI's values, and raises TVM FFI's errors.

; data, device type, device id, rank, dtype, shape, strides, byte offset
%DLTensor = type { ptr, i32, i32, i32, i32, ptr, ptr, i64 }
; type index, padding, value
%Any = type { i32, i32, i64 }

declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @dprintf(i32, ptr, ...)
declare ptr @dlopen(ptr, i32)
declare ptr @dlsym(ptr, ptr)
; Null in a process without libtvm_ffi.
declare extern_weak void @TVMFFIErrorSetRaisedFromCStr(ptr, ptr)

@tilec.exceptions = private constant [3 x [13 x i8]]
  [[13 x i8] c"TypeError\00\00\00\00", [13 x i8] c"ValueError\00\00\00", [13 x i8] c"RuntimeError\00"]
@tilec.error_line = private constant [11 x i8] c"error: %s\0A\00"

; Turns a status and its message into what a packed function returns.
define internal i32 @tilec.raise(i32 %status, ptr %message) nounwind {
  %is_fine = icmp eq i32 %status, 0
  br i1 %is_fine, label %fine, label %failed
fine:
  ret i32 0
failed:
  %has_ffi = icmp ne ptr @TVMFFIErrorSetRaisedFromCStr, null
  br i1 %has_ffi, label %raise, label %print
raise:
  %row = sub i32 %status, 1
  %exception = getelementptr [13 x i8], ptr @tilec.exceptions, i32 %row
  call void @TVMFFIErrorSetRaisedFromCStr(ptr %exception, ptr %message)
  ret i32 -1
print:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @tilec.error_line, ptr %message)
  ret i32 -1
}

; An object's own fields follow its header.
define internal ptr @tilec.fields(i64 %object) nounwind {
  %header = inttoptr i64 %object to ptr
  %fields = getelementptr i8, ptr %header, i64 24
  ret ptr %fields
}

; Null if the value is not a tensor.
define internal ptr @tilec.read_tensor(ptr %place) nounwind {
  %any = load %Any, ptr %place
  %type = extractvalue %Any %any, 0
  %value = extractvalue %Any %any, 2
  switch i32 %type, label %other [i32 7, label %pointer  i32 70, label %object] ; DLTensorPtr, Tensor
pointer:
  %tensor = inttoptr i64 %value to ptr
  ret ptr %tensor
object:
  %fields = call ptr @tilec.fields(i64 %value)
  ret ptr %fields
other:
  ret ptr null
}

; With %is_wide, it also takes the numbers that fit 64 bits only without a sign.
define internal i1 @tilec.read_integer(ptr %place, i1 %is_wide, ptr %number) nounwind {
  %any = load %Any, ptr %place
  %type = extractvalue %Any %any, 0
  %value = extractvalue %Any %any, 2
  switch i32 %type, label %other [i32 1, label %small  i32 2, label %small  i32 78, label %big] ; Int, Bool, BigInt
small:
  store i64 %value, ptr %number
  ret i1 true
big:
  %fields = call ptr @tilec.fields(i64 %value)
  %words = load [3 x i64], ptr %fields ; their count, and the first two
  %count = extractvalue [3 x i64] %words, 0
  %low = extractvalue [3 x i64] %words, 1
  %high = extractvalue [3 x i64] %words, 2
  store i64 %low, ptr %number
  %has_two = icmp eq i64 %count, 2
  %is_low = icmp eq i64 %high, 0
  %fits = and i1 %has_two, %is_low
  %is_taken = and i1 %fits, %is_wide
  ret i1 %is_taken
other:
  ret i1 false
}

define internal i1 @tilec.read_float(ptr %place, ptr %number) nounwind {
  %any = load %Any, ptr %place
  %type = extractvalue %Any %any, 0
  %value = extractvalue %Any %any, 2
  switch i32 %type, label %other [i32 1, label %integer  i32 2, label %integer  i32 3, label %float] ; Int, Bool, Float
integer:
  %converted = sitofp i64 %value to double
  store double %converted, ptr %number
  ret i1 true
float:
  store i64 %value, ptr %number
  ret i1 true
other:
  ret i1 false
}

; Gives how many values the grid takes up: 3 for integers, 1 for a sequence of them, and 0 if there is no grid.
define internal i32 @tilec.read_grid(ptr %values, i32 %count, ptr %grid) nounwind {
  store [3 x i64] [i64 1, i64 1, i64 1], ptr %grid
  %has_any = icmp sgt i32 %count, 0
  br i1 %has_any, label %first, label %none
first:
  %any = load %Any, ptr %values
  %type = extractvalue %Any %any, 0
  switch i32 %type, label %integers [i32 71, label %sequence  i32 75, label %sequence] ; Array, List
integers:
  %has_three = icmp sge i32 %count, 3
  br i1 %has_three, label %start, label %none
sequence:
  %object = extractvalue %Any %any, 2
  %fields = call ptr @tilec.fields(i64 %object)
  %cell = load { ptr, i64 }, ptr %fields
  %items = extractvalue { ptr, i64 } %cell, 0
  %size = extractvalue { ptr, i64 } %cell, 1
  %last = sub i64 %size, 1
  %is_short = icmp ult i64 %last, 3
  br i1 %is_short, label %start, label %none
start:
  %source = phi ptr [%values, %integers], [%items, %sequence]
  %length = phi i64 [3, %integers], [%size, %sequence]
  %used = phi i32 [3, %integers], [1, %sequence]
  br label %read
read:
  %axis = phi i64 [0, %start], [%next, %step]
  %from = getelementptr %Any, ptr %source, i64 %axis
  %to = getelementptr i64, ptr %grid, i64 %axis
  %is_integer = call i1 @tilec.read_integer(ptr %from, i1 false, ptr %to)
  br i1 %is_integer, label %step, label %none
step:
  %next = add i64 %axis, 1
  %has_more = icmp ult i64 %next, %length
  br i1 %has_more, label %read, label %done
done:
  ret i32 %used
none:
  ret i32 0
}

; -1 for null.
define internal i32 @tilec.device_of(ptr %tensor) nounwind {
  %is_null = icmp eq ptr %tensor, null
  br i1 %is_null, label %none, label %some
some:
  %place = getelementptr %DLTensor, ptr %tensor, i32 0, i32 2
  %id = load i32, ptr %place
  ret i32 %id
none:
  ret i32 -1
}

; The product of the extents from axis %first on.
define internal i64 @tilec.count_from(ptr %place, i32 %first) nounwind {
start:
  %tensor = load %DLTensor, ptr %place
  %rank = extractvalue %DLTensor %tensor, 3
  %shape = extractvalue %DLTensor %tensor, 5
  br label %test
test:
  %axis = phi i32 [%first, %start], [%next, %step]
  %count = phi i64 [1, %start], [%product, %step]
  %has_more = icmp slt i32 %axis, %rank
  br i1 %has_more, label %step, label %done
step:
  %at = getelementptr i64, ptr %shape, i32 %axis
  %extent = load i64, ptr %at
  %product = mul i64 %count, %extent
  %next = add i32 %axis, 1
  br label %test
done:
  ret i64 %count
}

; A tensor without strides is row-major.
define internal i64 @tilec.stride(ptr %place, i32 %axis) nounwind {
  %tensor = load %DLTensor, ptr %place
  %strides = extractvalue %DLTensor %tensor, 6
  %is_compact = icmp eq ptr %strides, null
  br i1 %is_compact, label %compact, label %given
given:
  %at = getelementptr i64, ptr %strides, i32 %axis
  %stride = load i64, ptr %at
  ret i64 %stride
compact:
  %next = add i32 %axis, 1
  %count = call i64 @tilec.count_from(ptr %place, i32 %next)
  ret i64 %count
}

define internal i1 @tilec.is_contiguous(ptr %place) nounwind {
start:
  %tensor = load %DLTensor, ptr %place
  %rank = extractvalue %DLTensor %tensor, 3
  %shape = extractvalue %DLTensor %tensor, 5
  br label %test
test:
  %left = phi i32 [%rank, %start], [%axis, %step]
  %count = phi i64 [1, %start], [%product, %step]
  %has_more = icmp sgt i32 %left, 0
  br i1 %has_more, label %step, label %yes
step:
  %axis = sub i32 %left, 1
  %at = getelementptr i64, ptr %shape, i32 %axis
  %extent = load i64, ptr %at
  %product = mul i64 %count, %extent
  %stride = call i64 @tilec.stride(ptr %place, i32 %axis)
  %is_dense = icmp eq i64 %stride, %count
  %is_single = icmp eq i64 %extent, 1
  %is_fine = or i1 %is_dense, %is_single
  br i1 %is_fine, label %test, label %no
yes:
  ret i1 true
no:
  ret i1 false
}

; The bits of %size in a narrower float whose least normal exponent, with a double's bias, is %lowest. Adding a power of
; two whose last place is that float's last place makes the hardware round to nearest.
define internal i64 @tilec.round(double %size, i64 %lowest, i64 %fraction_bits) nounwind {
  %bits = bitcast double %size to i64
  %own = lshr i64 %bits, 52
  %normal = call i64 @llvm.umax.i64(i64 %own, i64 %lowest)
  %exponent = call i64 @llvm.umin.i64(i64 %normal, i64 1200) ; above every narrower type's
  %gap = sub i64 52, %fraction_bits
  %power_exponent = add i64 %exponent, %gap
  %power_bits = shl i64 %power_exponent, 52
  %power = bitcast i64 %power_bits to double
  %sum = fadd double %size, %power
  %sum_bits = bitcast double %sum to i64
  %significand = sub i64 %sum_bits, %power_bits
  %steps = sub i64 %exponent, %lowest
  %field = shl i64 %steps, %fraction_bits
  %rounded = add i64 %field, %significand
  ret i64 %rounded
}
