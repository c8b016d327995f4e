; Launches through the CUDA driver. `@tilec.load` and a pointer for each of the driver's functions are generated.

declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
; Null in a process without libtvm_ffi.
declare extern_weak ptr @TVMFFIEnvGetStream(i32, i32)

@tilec.mutex = internal global [8 x i64] zeroinitializer
@tilec.is_loaded = internal global i32 0
@tilec.unknown_error = private constant [17 x i8] c"an unknown error\00"

; The stream that the caller's framework is using.
define internal ptr @tilec.current_stream(i32 %device) nounwind {
  %has_ffi = icmp ne ptr @TVMFFIEnvGetStream, null
  br i1 %has_ffi, label %ask, label %default
ask:
  %id = call i32 @llvm.smax.i32(i32 %device, i32 0)
  %stream = call ptr @TVMFFIEnvGetStream(i32 2, i32 %id) ; kDLCUDA
  ret ptr %stream
default:
  ret ptr null
}

; After a failure, the next call tries again.
define internal i32 @tilec.load_once(ptr %error) nounwind {
  %seen = load atomic i32, ptr @tilec.is_loaded acquire, align 4
  %was_loaded = trunc i32 %seen to i1
  br i1 %was_loaded, label %ready, label %lock
ready:
  ret i32 0
lock:
  call i32 @pthread_mutex_lock(ptr @tilec.mutex)
  %seen_again = load atomic i32, ptr @tilec.is_loaded monotonic, align 4
  %is_loaded = trunc i32 %seen_again to i1
  br i1 %is_loaded, label %unlock, label %load
load:
  %status = call i32 @tilec.load(ptr %error)
  %is_fine = icmp eq i32 %status, 0
  %flag = zext i1 %is_fine to i32
  store atomic i32 %flag, ptr @tilec.is_loaded release, align 4
  br label %unlock
unlock:
  %outcome = phi i32 [0, %lock], [%status, %load]
  call i32 @pthread_mutex_unlock(ptr @tilec.mutex)
  ret i32 %outcome
}

define internal ptr @tilec.error_name(i32 %result) nounwind {
  %place = alloca ptr
  %is_fine = icmp eq i32 %result, 0
  br i1 %is_fine, label %unknown, label %ask
ask:
  %get_name = load ptr, ptr @tilec.cuGetErrorName
  %asked = call i32 %get_name(i32 %result, ptr %place)
  %is_known = icmp eq i32 %asked, 0
  br i1 %is_known, label %known, label %unknown
known:
  %name = load ptr, ptr %place
  ret ptr %name
unknown:
  ret ptr @tilec.unknown_error
}

; Gives the driver's result. It keeps the current context if that is on device %id, or if %id is -1. Otherwise it uses
; the device's primary context, and leaves that current only on a thread that had none, as CUDA's runtime does.
define internal i32 @tilec.run(ptr %kernel, ptr %grid, [3 x i32] %block, ptr %parameters, i32 %id,
                               ptr %stream) nounwind {
start:
  %context_place = alloca ptr
  %device_place = alloca i32
  %get_context = load ptr, ptr @tilec.cuCtxGetCurrent
  %set_context = load ptr, ptr @tilec.cuCtxSetCurrent
  %get_device = load ptr, ptr @tilec.cuDeviceGet
  %ordinal = call i32 @llvm.smax.i32(i32 %id, i32 0)
  %found = call i32 %get_device(ptr %device_place, i32 %ordinal)
  %device = load i32, ptr %device_place
  %is_found = icmp eq i32 %found, 0
  br i1 %is_found, label %look, label %done
look:
  store ptr null, ptr %context_place
  call i32 %get_context(ptr %context_place)
  %old = load ptr, ptr %context_place
  %has_old = icmp ne ptr %old, null
  br i1 %has_old, label %compare, label %retain
compare:
  %device_of_context = load ptr, ptr @tilec.cuCtxGetDevice
  call i32 %device_of_context(ptr %device_place)
  %old_device = load i32, ptr %device_place
  %is_same = icmp eq i32 %old_device, %device
  %is_any = icmp slt i32 %id, 0
  %is_kept = or i1 %is_same, %is_any
  br i1 %is_kept, label %launch, label %retain
retain:
  %retain_primary = load ptr, ptr @tilec.cuDevicePrimaryCtxRetain
  %retained = call i32 %retain_primary(ptr %context_place, i32 %device)
  %is_retained = icmp eq i32 %retained, 0
  br i1 %is_retained, label %switch, label %done
switch:
  %primary = load ptr, ptr %context_place
  call i32 %set_context(ptr %primary)
  br label %launch
launch:
  %must_restore = phi i1 [false, %compare], [%has_old, %switch]
  %blocks = load [3 x i32], ptr %grid
  %grid_x = extractvalue [3 x i32] %blocks, 0
  %grid_y = extractvalue [3 x i32] %blocks, 1
  %grid_z = extractvalue [3 x i32] %blocks, 2
  %block_x = extractvalue [3 x i32] %block, 0
  %block_y = extractvalue [3 x i32] %block, 1
  %block_z = extractvalue [3 x i32] %block, 2
  %launch_kernel = load ptr, ptr @tilec.cuLaunchKernel
  %launched = call i32 %launch_kernel(ptr %kernel, i32 %grid_x, i32 %grid_y, i32 %grid_z, i32 %block_x, i32 %block_y,
                                      i32 %block_z, i32 0, ptr %stream, ptr %parameters, ptr null)
  br i1 %must_restore, label %restore, label %done
restore:
  call i32 %set_context(ptr %old)
  %release_primary = load ptr, ptr @tilec.cuDevicePrimaryCtxRelease_v2
  call i32 %release_primary(i32 %device)
  br label %done
done:
  %result = phi i32 [%found, %start], [%retained, %retain], [%launched, %launch], [%launched, %restore]
  ret i32 %result
}
