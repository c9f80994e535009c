export const story = [
  "The orchard lies on a south slope above the river, where frost drains away before it can harm the blossom.",
  "Forty kinds of apple grow there, most of them grafted from trees that were found in old farm gardens.",
  "Picking starts in August with the early dessert fruit and ends in November, when the cider press is busy all day.",
  "Volunteers prune in January, and anyone who brings a saw is given soup and a bundle of cuttings to take home.",
];

export const russianStory = [
  "Сад лежит на южном склоне над рекой, и весенние заморозки почти никогда не трогают его цветы.",
  "Здесь растут сорок сортов яблонь, привитых от старых деревьев из окрестных деревень и усадеб.",
];

export const apples = ["russet", "pippin", "codlin", "costard", "pearmain", "bramley", "reinette", "calville"];

export const consent =
  "We use cookies to remember your settings and to measure how this site is used. By choosing to accept " +
  "you agree to the storing of cookies on your device, as our privacy policy explains in more detail.";
