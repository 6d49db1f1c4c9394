" The language of tl(7).
if exists('b:current_syntax')
  finish
endif

syntax keyword tlDeclaration const extern fn kernel ref struct type var
syntax keyword tlImport import
syntax keyword tlConditional if else
syntax keyword tlRepeat for while
syntax keyword tlStatement break continue return with
syntax keyword tlOperator as in
syntax keyword tlBoolean true false
syntax keyword tlConstant inf nan pi
syntax keyword tlType Tensor Array bool i8 i16 i32 i64 u8 u16 u32 u64
syntax keyword tlType f8e4m3 f8e5m2 f16 bf16 f32 f64 bfp8 bfp4 string

syntax match tlFunction /\<\h\w*\ze(/

" These are keywords only in their own constructs.
syntax match tlRepeat /\<parallel\ze\s\+for\>/
syntax match tlOperator /\%(\.\..*\s\)\@<=by\ze\s\+[[:alnum:]_(]/
syntax match tlDeclaration /\<\%(buffer\|semaphore\)\ze\s\+\h\w*\s*\%([,:;#]\|$\)/
syntax match tlStatement /\%(\%(^\|[{;]\)\s*\)\@<=\%(reader\|compute\|writer\)\ze\s*{/
syntax match tlConstant /\%([[,]\s*\)\@<=new\ze\s*[],]/

syntax match tlNumber /\<\d[0-9_]*\%(\.\.\@![0-9_]*\)\=\%([eE][+-]\=\d\+\)\=/
syntax match tlNumber /\%(\w\|\.\)\@1<!\.\d[0-9_]*\%([eE][+-]\=\d\+\)\=/
syntax match tlNumber /\<0[xX][[:xdigit:]_]\+/
syntax match tlEscape /\\[ntr"\\]/ contained
syntax region tlString start=/"/ skip=/\\./ end=/"\|$/ contains=tlEscape
syntax keyword tlTodo TODO FIXME contained
syntax match tlComment /#.*/ contains=tlTodo,@Spell

highlight default link tlDeclaration Keyword
highlight default link tlImport Include
highlight default link tlConditional Conditional
highlight default link tlRepeat Repeat
highlight default link tlStatement Statement
highlight default link tlOperator Operator
highlight default link tlBoolean Boolean
highlight default link tlConstant Constant
highlight default link tlType Type
highlight default link tlFunction Function
highlight default link tlNumber Number
highlight default link tlEscape SpecialChar
highlight default link tlString String
highlight default link tlTodo Todo
highlight default link tlComment Comment

let b:current_syntax = 'tl'
