export default {
  title: "Bike workshop",
  outDir: "../html",
  themeConfig: {
    nav: [
      { text: "Home", link: "/" },
      {
        text: "Guides",
        items: [
          { text: "Wheels", items: [{ text: "Punctures", link: "/punctures" }] },
          { text: "Drivetrain", items: [{ text: "Chains", link: "/chains" }] },
          { items: [{ text: "Start again", link: "/" }] },
        ],
      },
    ],
  },
};
