// Rank the pages of PROSE by Okapi BM25, and show each one's best passage.
// Sphinx's scripts supply the page (Search), the Porter stemmer and the first stop words.
const IGNORED = new Set([
  ...stopwords,
  ..."how what why when where which who do does did can should i me my we you get use".split(" "),
]);
const WEIGHTS = { label: 4, keywords: 4, heading: 3, pair: 0.5, section: 0.7, lookup: 0.7 };
const LOOKUP = ["reference/api", "reference/glossary"]; // they mention everything
const SNIPPET_LENGTH = 260;
const WORD = /([\p{L}\p{N}]+(?:_[\p{L}\p{N}]+)*)/gu;
const MATHS = /(\\\(.*?\\\))/;

const stemmer = new Stemmer();
const stem = (word) => stemmer.stemWord(word.replace(/(?<=\w{3})is(?=e|ing|ation)/, "iz"));
const stems = (text) =>
  (text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(WORD) ?? [])
    .filter((word) => !IGNORED.has(word))
    .map(stem);
// Words, and pairs of neighbours: "mean field" counts for more than "mean" and "field".
const withPairs = (words) => [...words, ...words.slice(1).map((w, i) => `${words[i]} ${w}`)];

// How often each term occurs in some [text, weight] pairs.
function tally(texts) {
  const counts = new Map();
  let length = 0;
  for (const [text, weight] of texts) {
    for (const term of withPairs(stems(text))) {
      counts.set(term, (counts.get(term) ?? 0) + weight);
      length += 1;
    }
  }
  return { counts, length };
}

// A function that scores one of these tallies against a query.
function bm25(tallies, terms) {
  const usual = tallies.reduce((sum, t) => sum + t.length, 0) / tallies.length;
  const worth = terms.map((term) => {
    const holders = tallies.filter((t) => t.counts.has(term)).length;
    const rarity = Math.log(1 + (tallies.length - holders + 0.5) / (holders + 0.5));
    return rarity * (term.includes(" ") ? WEIGHTS.pair : 1);
  });
  return ({ counts, length }) =>
    terms.reduce((sum, term, i) => {
      const count = counts.get(term) ?? 0;
      return sum + (worth[i] * count) / (count + 2 * (0.5 + (0.5 * length) / usual));
    }, 0);
}

// The query's terms, with their synonyms. An unknown word stands for the words that it begins.
function termsOf(query, vocabulary) {
  const asked = withPairs(stems(query));
  const phrase = ` ${stems(query).join(" ")} `;
  const synonyms = PROSE.synonyms
    .map((group) => group.map(stems))
    .filter((group) => group.some((words) => phrase.includes(` ${words.join(" ")} `)))
    .flatMap((group) => group.flatMap(withPairs));
  const completions = stems(query)
    .filter((word) => word.length > 3 && !vocabulary.has(word))
    .flatMap((word) => [...vocabulary].filter((t) => t.startsWith(word) && !t.includes(" ")));
  return [...new Set([...asked, ...synonyms, ...completions])];
}

const best = (items, score) => items.reduce((a, b) => (score(b) > score(a) ? b : a));

function rank(query) {
  const textsOf = (s) => [[s.heading, WEIGHTS.heading], ...s.passages.map((p) => [p, 1])];
  const pages = PROSE.pages.map((page) => ({
    ...page,
    ...tally([
      [page.label, WEIGHTS.label],
      ...page.keywords.split(",").map((keyword) => [keyword, WEIGHTS.keywords]),
      ...page.sections.flatMap(textsOf),
    ]),
    sections: page.sections.map((section) => ({ ...section, ...tally(textsOf(section)) })),
  }));
  const terms = termsOf(query, new Set(pages.flatMap((page) => [...page.counts.keys()])));
  const pageScore = bm25(pages, terms);
  const sectionScore = bm25(pages.flatMap((page) => page.sections), terms);
  const hits = pages.map((page) => {
    const section = best(page.sections, sectionScore);
    const weight = LOOKUP.includes(page.name) ? WEIGHTS.lookup : 1;
    const score = weight * (pageScore(page) + WEIGHTS.section * sectionScore(section));
    const relevance = (text) => sectionScore(tally([[text, 1]]));
    return { page, section, score, terms, text: snippet(section.passages, relevance) };
  });
  return hits.filter((hit) => hit.score > 0).sort((a, b) => b.score - a.score);
}

// Whole sentences, from the most relevant one on.
function snippet(passages, relevance) {
  const sentences = passages.flatMap((text) => text.split(/(?<=[.?!…])\s+(?=[A-Z])/));
  let i = sentences.indexOf(best(sentences, relevance));
  let text = sentences[i];
  while (++i < sentences.length && (text + sentences[i]).length < SNIPPET_LENGTH) {
    text += ` ${sentences[i]}`;
  }
  return text;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function listItem({ page, section, terms, text }) {
  const marked = (piece) =>
    terms.includes(stems(piece)[0]) ? element("span", { className: "highlighted" }, piece) : piece;
  const pieces = text
    .split(MATHS)
    .flatMap((part) => (MATHS.test(part) ? part : part.split(WORD).map(marked)));
  const atTop = page.label.endsWith(section.heading);
  const href = `${page.name}.html${atTop ? "" : `#${section.anchor}`}`;
  const link = element("a", { href }, atTop ? page.label : `${page.label} › ${section.heading}`);
  return element("li", {}, link, element("p", { className: "context" }, ...pieces));
}

Search.performSearch = (query) => {
  const hits = rank(query).slice(0, 10);
  const summary = hits.length ? "The best matches come first." : "Nothing in the book matches.";
  document
    .getElementById("search-results")
    .replaceChildren(
      element("p", { className: "search-summary" }, summary),
      element("ul", { className: "search" }, ...hits.map(listItem)),
    );
  window.MathJax?.typesetPromise?.();
};
