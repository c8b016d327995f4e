; Runs a grid on libgomp's threads. It is loaded when first needed, so that nothing has to link with it.

; blocks, slots, grid, scratch bytes, the number of blocks, how many a thread claims at once
%Grid = type { ptr, ptr, ptr, i64, i64, i64 }
; the next block to claim, what stopped the launch
%Launch = type { %Grid, i64, i32 }

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @pthread_once(ptr, ptr)
declare i32 @__register_atfork(ptr, ptr, ptr, ptr)

@tilec.once = internal global i32 0
@tilec.GOMP_parallel = internal global ptr null
@tilec.omp_get_max_threads = internal global ptr null
@tilec.libgomp = private constant [13 x i8] c"libgomp.so.1\00"
@tilec.parallel_name = private constant [14 x i8] c"GOMP_parallel\00"
@tilec.threads_name = private constant [20 x i8] c"omp_get_max_threads\00"
@tilec.pause_name = private constant [23 x i8] c"omp_pause_resource_all\00"

define internal void @tilec.load_pool() nounwind {
  %library = call ptr @dlopen(ptr @tilec.libgomp, i32 2) ; RTLD_NOW
  %is_found = icmp ne ptr %library, null
  br i1 %is_found, label %found, label %done
found:
  %parallel = call ptr @dlsym(ptr %library, ptr @tilec.parallel_name)
  store ptr %parallel, ptr @tilec.GOMP_parallel
  %threads = call ptr @dlsym(ptr %library, ptr @tilec.threads_name)
  store ptr %threads, ptr @tilec.omp_get_max_threads
  ; After a fork, libgomp would wait for threads that the child lacks, so they are ended before it. The handler is
  ; libgomp's own function, which ignores its argument, because one of ours could be unloaded.
  %pause = call ptr @dlsym(ptr %library, ptr @tilec.pause_name)
  call i32 @__register_atfork(ptr %pause, ptr null, ptr null, ptr null)
  br label %done
done:
  ret void
}

; One thread's share. Blocks are claimed in increasing order, so one that waits for an earlier block makes progress.
define internal void @tilec.work(ptr %launch) nounwind {
entry:
  %all = load %Grid, ptr %launch
  %blocks = extractvalue %Grid %all, 0
  %slots = extractvalue %Grid %all, 1
  %grid = extractvalue %Grid %all, 2
  %bytes = extractvalue %Grid %all, 3
  %count = extractvalue %Grid %all, 4
  %chunk = extractvalue %Grid %all, 5
  %next = getelementptr %Launch, ptr %launch, i32 0, i32 1
  %stopped = getelementptr %Launch, ptr %launch, i32 0, i32 2
  %padded = add i64 %bytes, 63
  %memory = call ptr @malloc(i64 %padded)
  %inside = getelementptr i8, ptr %memory, i64 63
  %scratch = call ptr @llvm.ptrmask.p0.i64(ptr %inside, i64 -64)
  %has_memory = icmp ne ptr %memory, null
  br i1 %has_memory, label %claim, label %stop
claim:
  %first = atomicrmw add ptr %next, i64 %chunk monotonic
  %has_work = icmp ult i64 %first, %count
  br i1 %has_work, label %run, label %done
run:
  %beyond = add i64 %first, %chunk
  %end = call i64 @llvm.umin.i64(i64 %beyond, i64 %count)
  %status = call i32 %blocks(ptr %slots, ptr %grid, i64 %first, i64 %end, ptr %scratch)
  %is_fine = icmp eq i32 %status, 0
  br i1 %is_fine, label %claim, label %stop
stop:
  %reason = phi i32 [ %status, %run ], [ -1, %entry ]
  store atomic i32 %reason, ptr %stopped monotonic, align 4
  store atomic i64 %count, ptr %next monotonic, align 8
  br label %done
done:
  call void @free(ptr %memory)
  ret void
}

; Gives 0, the number of a failed assertion, or -1 for lack of memory.
define internal i32 @tilec.run(ptr %blocks, ptr %slots, ptr %grid, i64 %bytes, i64 %count) nounwind {
  %launch = alloca %Launch
  %with_blocks = insertvalue %Launch zeroinitializer, ptr %blocks, 0, 0
  %with_slots = insertvalue %Launch %with_blocks, ptr %slots, 0, 1
  %with_grid = insertvalue %Launch %with_slots, ptr %grid, 0, 2
  %with_bytes = insertvalue %Launch %with_grid, i64 %bytes, 0, 3
  %with_count = insertvalue %Launch %with_bytes, i64 %count, 0, 4
  %whole = insertvalue %Launch %with_count, i64 %count, 0, 5
  store %Launch %whole, ptr %launch
  %is_single = icmp eq i64 %count, 1
  br i1 %is_single, label %alone, label %load
load:
  call i32 @pthread_once(ptr @tilec.once, ptr @tilec.load_pool)
  %parallel = load ptr, ptr @tilec.GOMP_parallel
  %has_pool = icmp ne ptr %parallel, null
  br i1 %has_pool, label %ask, label %alone
ask:
  %max_threads = load ptr, ptr @tilec.omp_get_max_threads
  %threads = call i32 %max_threads()
  %has_others = icmp sgt i32 %threads, 1
  br i1 %has_others, label %together, label %alone
together:
  ; Eight claims for each thread even out blocks of unequal cost.
  %wide_threads = zext i32 %threads to i64
  %claims = mul i64 %wide_threads, 8
  %share = udiv i64 %count, %claims
  %chunk = call i64 @llvm.umax.i64(i64 %share, i64 1)
  %chunk_place = getelementptr %Grid, ptr %launch, i32 0, i32 5
  store i64 %chunk, ptr %chunk_place
  call void %parallel(ptr @tilec.work, ptr %launch, i32 0, i32 0)
  br label %done
alone:
  call void @tilec.work(ptr %launch)
  br label %done
done:
  %stopped = getelementptr %Launch, ptr %launch, i32 0, i32 2
  %status = load i32, ptr %stopped
  ret i32 %status
}
