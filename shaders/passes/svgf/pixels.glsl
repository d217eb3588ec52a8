// Which pixel and signal an invocation works on. A dispatch covers some rows, and its groups take the signals
// in turn.
#include "lib/camera.glsl"
#include "lib/filters.glsl"
#include "passes/pathtrace/denoiser_inputs.glsl"

layout(local_size_x = GROUP_WIDTH, local_size_y = BAND_ROWS) in;

ivec2 ownPixel(uint signals) {
    uvec2 group = uvec2(gl_WorkGroupID.x / signals, gl_WorkGroupID.y);
    return ivec2(group * gl_WorkGroupSize.xy + gl_LocalInvocationID.xy) + ivec2(0, stage.firstRow);
}

uint ownSignal() { return gl_WorkGroupID.x % SIGNALS; }
