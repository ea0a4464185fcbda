#version 450
#extension GL_GOOGLE_include_directive : require
// A batch of products, each of p.rows by p.columns texels, over g.kernel taps of p.steps texels.
// One file says what the operands are, and another how the work is done. The first gives:
//
//   ROWS_ARE_NEIGHBOURS         whether neighbouring rows lie closer in memory than columns do
//   rowAt(row, batch)           where a row of the input starts
//   tapOf(start, tap)           where one of its taps does
//   inputAt(start, k)           a texel from there on
//   rightOf(batch)              the batch of the other operand, for
//   blockOf(column, right, tap, k), which decoded(block, k) makes a matrix of
//   placeOf(row, column, batch) a texel of the result

#if defined(MATRICES)
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#elif defined(DOTS)
#extension GL_EXT_spirv_intrinsics : require
#endif

#define ITEMS_ARE_NEIGHBOURS
#include "../common.glsl"
#if defined(ROW)
#include "../team.glsl"
#else
#include "../math.glsl"
#endif
#include "epilogue.glsl"
#include "stored.glsl"

#if defined(CONV)
#include "windows.glsl"
#else
#include "rows.glsl"
#endif

#if defined(DIRECT)
#include "direct.glsl"
#elif defined(DEPTHWISE)
#include "depthwise.glsl"
#elif defined(ROW)
#include "one_row.glsl"
#elif defined(TILED)
#include "tiled.glsl"
#elif defined(MATRICES)
#include "matrices.glsl"
#elif defined(DOTS)
#include "dots.glsl"
#endif
