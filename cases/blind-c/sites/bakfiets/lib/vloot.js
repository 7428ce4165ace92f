// Bedragen zijn in centen.
export const VLOOT = {
  tweewieler: { naam: "Tweewieler", dagprijs: 2200, aantal: 2, zitjes: 2 },
  driewieler: { naam: "Driewieler", dagprijs: 2750, aantal: 2, zitjes: 4 },
  elektrisch: { naam: "Elektrische bakfiets", dagprijs: 3900, aantal: 1, zitjes: 2 },
};
