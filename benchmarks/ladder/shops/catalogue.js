// The goods of both shops. All text comes from a seed, so every visit sees the same shop.

const PAGE_SIZE = 6;
const PER_DEPARTMENT = 14;
const BACKEND_MS = 120;

const DEPARTMENTS = {
  kitchen: "kettle skillet ladle grater teapot colander whisk",
  garden: "trowel sieve planter dibber trellis sickle lantern",
  workshop: "mallet chisel clamp spokeshave bradawl apron toolbox",
};
const WORDS = Object.fromEntries(
  Object.entries({
    place: "Alder Bracken Corrie Dunlin Eskdale Fulmar Garnet Harrow Islay Juniper Kestrel Linnet Marram Norland",
    quality: "sturdy light balanced plain handsome compact generous smooth forgiving dependable tidy weighty",
    material: "ash beech brass copper canvas enamel iron larch linen oak pewter steel walnut willow",
    part: "handle rim hinge base edge seam grip finish strap collar rivet lid",
    maker: "joiners smiths potters weavers turners saddlers tinkers founders",
    chore: "washing oiling sharpening polishing drying waxing brushing mending",
    season: "spring summer autumn winter harvest frost",
    buyer: "neighbour sister landlord apprentice uncle lodger daughter colleague",
  }).map(([kind, words]) => [kind, words.split(" ")]),
);
const DESCRIPTIONS = [
  "The {quality} {part} is cut from {material} by {maker} near {place}.",
  "A little {chore} each {season} keeps the {material} {part} looking {quality}.",
  "We chose {material} over {material} because it leaves the {part} {quality} after years of {chore}.",
  "Our {maker} check every {part} before the {season} batch leaves {place}.",
];
const REVIEWS = [
  "My {buyer} borrowed it last {season} and found the {part} {quality}.",
  "After a whole {season} of {chore}, the {material} still feels {quality}.",
  "Bought for my {buyer} in {place}, who says that the {part} needs no {chore}.",
];

// A linear congruential generator that gives whole numbers below `bound`.
function seeded(seed) {
  let state = [...seed].reduce((sum, letter) => Math.imul(sum, 31) + letter.charCodeAt(0), 7);
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

export function prose(seed, sentences, templates = DESCRIPTIONS) {
  const random = seeded(seed);
  const pick = (choices) => choices[random(choices.length)];
  const sentence = () => pick(templates).replace(/\{(\w+)\}/g, (_, kind) => pick(WORDS[kind]));
  return Array.from({ length: sentences }, sentence).join(" ");
}

const products = Object.entries(DEPARTMENTS).flatMap(([department, goods]) =>
  Array.from({ length: PER_DEPARTMENT }, (_, number) => {
    const name = `${WORDS.place[number]} ${goods.split(" ")[number % 7]}`;
    return { slug: name.toLowerCase().replace(" ", "-"), name, department, teaser: prose(`${name} teaser`, 1) };
  }),
);

// What comes from a slow backend reaches the page late, by streaming or by a request of the page's own.
const late = (value) => new Promise((resolve) => setTimeout(resolve, BACKEND_MS, value));

export const departments = Object.keys(DEPARTMENTS);
export const guides = ["about", "delivery", "returns", "care"];
export const findProduct = (slug) => products.find((product) => product.slug === slug);
export const featured = () => late(products.filter((_, number) => number % 11 === 0));
export const reviews = (slug) => late([1, 2, 3].map((number) => prose(`${slug} ${number}`, 2, REVIEWS)));

export function offer(slug) {
  const random = seeded(slug);
  return late({ price: `€${8 + random(190)}.${10 + random(90)}`, stock: `${2 + random(40)} in stock` });
}

export function listing(department, page) {
  const all = products.filter((product) => product.department === department);
  const pages = Array.from({ length: Math.ceil(all.length / PAGE_SIZE) }, (_, index) => index + 1);
  return late({ items: all.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE), pages });
}
