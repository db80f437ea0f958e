// The relay's API, and the page's own address.

// The relay said no. Its message is meant for people.
export class Refusal extends Error {}

// The relay cannot be reached, or cannot answer.
export class Outage extends Error {}

const queryOf = parameters => {
  const text = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return String(text) && `?${text}`;
};

// The page's address may hold a password, which fetch refuses.
const ask = (path, options) => fetch(new URL(path, location.origin + location.pathname),
  { signal: AbortSignal.timeout(40000), ...options }).catch(error => { throw new Outage(error.message); });

// What keeps the relay from working, or nothing.
export async function sickness() {
  const reply = await ask('healthz');
  const text = await reply.text();
  return reply.ok ? '' : text.trim();
}

async function call(path, options) {
  const reply = await ask(`api/${path}`, options);
  const json = await reply.json().catch(() => { throw new Outage(`HTTP ${reply.status}`); });
  if (reply.status >= 500) throw new Outage(json.error);
  if (!reply.ok) throw new Refusal(json.error);
  return json;
}

export const get = (path, parameters = {}) => call(path + queryOf(parameters));

export const post = (path, body) => call(path, {
  method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body),
});

// What people type finds any name that holds it.
export const patternOf = words => words && `*${words.trim().replace(/\.dtsx$/i, '')}*`;

export function currentPlace() {
  const url = new URL(`place:${location.hash.slice(1)}`);
  const [, section = '', item = ''] = url.pathname.split('/');
  return { section, item, query: Object.fromEntries(url.searchParams) };
}

export const linkTo = (path, parameters = {}) => `#/${path}${queryOf(parameters)}`;

export function linkWith(changes) {
  const { section, item, query } = currentPlace();
  return linkTo(item ? `${section}/${item}` : section, { ...query, ...changes });
}

export const refresh = () => dispatchEvent(new Event('refresh'));
