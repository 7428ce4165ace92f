export const LARGE_ORDER = 4;
export const price = (cups) => cups * (cups >= LARGE_ORDER ? 2 : 3);
