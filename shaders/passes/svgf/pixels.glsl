// Which pixel an invocation works on. A dispatch covers some rows of one signal.
#include "lib/camera.glsl"
#include "lib/filters.glsl"
#include "passes/pathtrace/denoiser_inputs.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

ivec2 ownPixel() { return ivec2(gl_GlobalInvocationID.xy) + ivec2(0, stage.firstRow); }

// The signals take turns in one scratch layer: the one that TAA will overwrite at the frame's end.
ivec3 inScratch(ivec2 pixel) { return ivec3(pixel, temporal.taaLayer); }
