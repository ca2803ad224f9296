/** Where JSDoc's `@template` tags declare type parameters. */
import ts from "typescript";
import { isCallable } from "../syntax";

/** Those of the `@template` tags that are not about a `@typedef`, a `@callback` or an `@overload` beside them. */
export function templatesOf(node: ts.Node): ts.JSDocTemplateTag[] {
  const isOther = (tag: ts.JSDocTag): boolean =>
    ts.isJSDocTypedefTag(tag) || ts.isJSDocCallbackTag(tag) || ts.isJSDocOverloadTag(tag);
  return ts
    .getJSDocTags(node)
    .filter(ts.isJSDocTemplateTag)
    .filter(({ parent }) => !(ts.isJSDoc(parent) && parent.tags?.some(isOther)));
}

/** The function, class or comment that declares a type parameter. */
export function ownerOf(name: string, at: ts.Node): ts.Node | undefined {
  const declares = (node: ts.Node): boolean => {
    const tags = ts.isJSDoc(node)
      ? (node.tags?.filter(ts.isJSDocTemplateTag) ?? [])
      : isCallable(node) || ts.isClassLike(node)
        ? templatesOf(node)
        : [];
    const parameters = [
      ...tags.flatMap((tag) => tag.typeParameters),
      ...(ts.isFunctionLike(node) && !ts.isJSDocSignature(node) ? (node.typeParameters ?? []) : []),
    ];
    return parameters.some((parameter) => parameter.name.text === name);
  };
  return ts.findAncestor(at, declares);
}
