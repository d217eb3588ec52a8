// Folds the last frame's samples into each cell, frees cells that no path trains, and admits new ones.
#include "passes/radiance_cache/cells.glsl"

layout(local_size_x = GROUP_SIZE) in;

const float MOST_IDLE_FRAMES = 6.0;

void main() {
    uint slot = gl_GlobalInvocationID.x, count = cacheSums[cellCountAt(slot)];
    vec3 sums = vec3(cacheSums[4u * slot], cacheSums[4u * slot + 1u], cacheSums[4u * slot + 2u]);
    Cell cell = loadCell(slot);
    if (cell.key == 0u) {
        cell = Cell(count, vec3(0.0), 0.0, 0.0);
    } else {
        float kept = cell.samples * cache.keptShare;
        cell.samples = kept + float(min(count, MOST_CELL_SAMPLES));
        cell.light = (kept * cell.light + sums / STEPS_A_LEVEL) / max(cell.samples, 1e-9);
        cell.idleFrames = count == 0u ? cell.idleFrames + 1.0 : 0.0;
    }
    if (cache.keptShare == 0.0 || cell.idleFrames > MOST_IDLE_FRAMES + cell.samples) cell.key = 0u;
    storeCell(slot, cell);
    if (count == 0u && cache.keptShare > 0.0) return;
    for (uint word = 0u; word < 4u; word++) cacheSums[4u * slot + word] = 0u;
}
