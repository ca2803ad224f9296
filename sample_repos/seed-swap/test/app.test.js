const assert = require("node:assert");
const { once } = require("node:events");
const { test } = require("node:test");
const app = require("../src/app");
const Offer = require("../src/models/offer");

test("an offer spares no more packets than it has", () => {
  const offer = new Offer({ variety: "Gardener's Delight", packets: 3 });
  assert.deepStrictEqual([1, 3, 4].map((packets) => offer.canSpare(packets)), [true, true, false]);
});

test("an offer needs a gardener who has signed in", async (t) => {
  const server = app.listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const response = await fetch(`http://127.0.0.1:${server.address().port}/offers`, { method: "POST" });
  assert.deepStrictEqual([response.status, await response.json()], [401, { error: "Sign in first" }]);
});
