// Where each lobe's slices lie in the albedo tables.

const float MAX_TABLE_F0 = 0.25; // that of index 3

const uint GLASS_SLICES = 1u, STRETCHED_SLICES = GLASS_SLICES + ALBEDO_SLICES;
const uint STRETCHED_SCHLICK_SLICES = STRETCHED_SLICES + ALBEDO_SLICES;
