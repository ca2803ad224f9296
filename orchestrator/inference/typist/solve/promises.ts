/** Gives two overloads to a function that returns a promise unless it is given a callback. */
import ts from "typescript";
import { sortOf } from "../infer/blend";
import { reflect } from "../mend/reflect";
import { isAbsent, partsIn, type View } from "../mend/view";
import { keyOf } from "../source";
import { isCallable, returnedValues, type Callable } from "../syntax";
import { VOID, copy, present, type Parameter, type Type } from "../types";
import { parametersFor } from "./shifts";

export function declarePromises(view: View): void {
  const forms = new Map<ts.Node | undefined, [Parameter[], Type][]>();
  view.walk((fn) => {
    const promise = isCallable(fn) ? promiseOf(view, fn) : undefined;
    const all = promise && parametersFor(view, fn as Callable);
    const callback = all?.at(-1);
    if (!promise || !all || !callback || sortOf(present(callback.type), view.project) !== "function") return;
    const others = all.slice(0, -1);
    forms.set(fn, [
      [others, promise],
      [[...others, { name: callback.name, type: present(callback.type) }], VOID],
    ]);
  });
  // A caller that hands on its own callback, which may be missing, fits neither.
  view.walk((call) => {
    const fn = forms.size && ts.isCallExpression(call) && view.checker.getResolvedSignature(call)?.declaration;
    const callback = fn && (call as ts.CallExpression).arguments[fn.parameters.length - 1];
    if (callback && partsIn(view.typeOf(callback)).some(isAbsent)) forms.delete(fn);
  });
  for (const [fn, all] of forms) {
    const promised = view.draftOf(fn as ts.Node)?.declared.promised ?? {};
    promised[keyOf(view.origin(fn as ts.Node) as ts.Node)] = all.map(([parameters, type]) => ({
      doc: "",
      provisional: true,
      type: { kind: "signature", parameters: copy(parameters), returns: { type } },
    }));
  }
}

/** What `if (!callback) return …` gives, where no other way through the function gives a promise. */
function promiseOf(view: View, fn: Callable): Type | undefined {
  const name = fn.parameters.at(-1)?.name.getText();
  const tests = [`!${name}`, `typeof${name}!=="function"`, `typeof${name}!="function"`, `${name}===undefined`];
  const isAsked = ({ expression }: ts.IfStatement): boolean =>
    tests.includes(expression.getText().replace(/\s/g, "").replaceAll("'", '"'));
  const guard =
    fn.body && ts.isBlock(fn.body) && fn.body.statements.filter(ts.isIfStatement).find(isAsked)?.thenStatement;
  const last = guard && ts.isBlock(guard) ? guard.statements.at(-1) : guard;
  const value = last && ts.isReturnStatement(last) ? last.expression : undefined;
  const isPromise = (one: ts.Expression): boolean => view.typeOf(one).symbol?.name === "Promise";
  const promises = value ? returnedValues(fn).filter(isPromise) : [];
  return promises.length === 1 && promises[0] === value ? reflect(view, view.typeOf(value), true) : undefined;
}
