//===- SourceMap.cpp - Where PTX came from --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "PTX/SourceMap.h"

#include "PTX/Lexer.h"
#include "llvm/ADT/STLExtras.h"

namespace streamexecutor::ptx {

SourceMap::SourceMap(llvm::StringRef Source) {
  Lexer Tokens(Source, Source);
  auto TakeNumber = [&]() -> uint64_t {
    return Tokens.is(Token::Number) ? parseInteger(Tokens.take()).value_or(0)
                                    : 0;
  };
  auto TakeLocation = [&] {
    return Location{TakeNumber(), TakeNumber(), TakeNumber()};
  };
  // `inlined_at` names an earlier location, which may have been inlined too.
  std::map<Location, Location> OutermostOf;
  while (!Tokens.is(Token::End)) {
    const llvm::StringRef Word = Tokens.take();
    if (Word == ".file") {
      const uint64_t Number = TakeNumber();
      if (Tokens.is(Token::String))
        Files[Number] = Tokens.take().drop_front().drop_back();
    } else if (Word == ".loc") {
      const Location Where = TakeLocation();
      Entries.push_back({Word.data(), Where, OutermostOf[Where] = Where});
    } else if (Word == "inlined_at" && Tokens.is(Token::Number) &&
               !Entries.empty()) {
      const Location Caller = TakeLocation();
      Entry &Last = Entries.back();
      Last.Outermost = OutermostOf.try_emplace(Caller, Caller).first->second;
      OutermostOf[Last.Innermost] = Last.Outermost;
    } else if (Word == ".entry" || Word == ".func") {
      Entries.push_back({Word.data(), {}, {}});
    }
  }
}

std::string SourceMap::describe(Location Where) const {
  const auto File = Files.find(std::get<0>(Where));
  if (File == Files.end() || !std::get<1>(Where))
    return {};
  return File->second.str() + ':' + std::to_string(std::get<1>(Where));
}

std::string SourceMap::describe(const char *Position) const {
  const auto After = llvm::partition_point(
      Entries, [&](const Entry &E) { return E.From <= Position; });
  if (After == Entries.begin())
    return {};
  std::string Inner = describe(After[-1].Innermost),
              Outer = describe(After[-1].Outermost);
  if (Inner.empty() || Inner == Outer)
    return Outer;
  return Outer.empty() ? Inner : Inner + ", inlined at " + Outer;
}

} // namespace streamexecutor::ptx
