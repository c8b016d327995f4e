// RUN: %prints_as_written

// Entries, branches and loops, where an exit that is implied is left out.

cuda_tile.module @kernels {
  entry @loops(%arg0: tile<i32> {front_end.name = "n"}, %arg1: tile<i1>) optimization_hints=<default = {}, sm_90 = {occupancy = 2}> attributes {tile_gpu.warps = 4 : i64} {
    %blockId_x, %blockId_y, %blockId_z = get_tile_block_id : tile<i32>
    for unsigned %loopIdx in (%blockId_x to %arg0, step %blockId_y) : tile<i32> {
      if %arg1 {
        continue
      }
      assert %arg1, "100% \22sure\22" : tile<i1>
    }
    %for = for %loopIdx in (%blockId_x to %arg0, step %blockId_y) : tile<i32> iter_values(%iterArg0 = %blockId_z) -> (tile<i32>) attributes {front_end.unroll} {
      continue %loopIdx : tile<i32>
    }
    %0 = loop iter_values(%arg2 = %for) : tile<i32> -> tile<i1> {
      if %arg1 {
        break %arg1 : tile<i1>
      } else {
        return
      }
      continue %arg2 : tile<i32>
    }
    %1 = loop : tile<i32> {
      break %arg0 : tile<i32>
    }
    %2 = if %0 -> (tile<i32>) {
      yield %1 : tile<i32>
    } else {
      yield %arg0 : tile<i32>
    }
    %3 = print_tko "%5d%%\0A", %2 : tile<i32> -> token
    %4 = print_tko "done" token=%3 -> token
    return
  }
}
